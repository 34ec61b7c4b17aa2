#pragma once

#include <vector>

#include "base/key_map.h"
#include "model/trace.h"

namespace kernlane {

// Turns the numbers in a source's records into the trace's ids, adding a row for each new one.
class Registry {
 public:
  explicit Registry(Trace& trace) : trace_(trace) {}

  // Makes sure that the source and its process exist.
  void add_source(SourceId source);
  void define_string(SourceId source, int64_t id, std::string_view text);

  // None for "no name". An id that the source never defined gets a stand-in and counts as a loss.
  StringId string(SourceId source, field::String reference);
  // The same, but never none.
  StringId name(SourceId source, field::String reference);

  // The owner of the records that name no process, as GPU records do not.
  ProcessId process(SourceId source) const { return trace_.sources[source.value].process; }
  // A pid of kNoNumber gives that owner too.
  ProcessId process(SourceId source, uint32_t pid);

  ThreadId thread(SourceId source, uint32_t pid, int64_t tid) {
    return threads_.get(
        {source.value, pid, static_cast<uint32_t>(tid), static_cast<uint32_t>(tid >> 32)},
        [&] { return trace_.threads.append({process(source, pid), tid, {}}); });
  }
  DeviceId device(ProcessId owner, uint32_t ordinal) {
    return devices_.get({owner.value, ordinal},
                        [&] { return trace_.devices.append({owner, ordinal, {}, {}}); });
  }
  DeviceId device(SourceId source, uint32_t ordinal) { return device(process(source), ordinal); }
  StreamId stream(ProcessId owner, uint32_t context, uint32_t number) {
    return streams_.get({owner.value, context, number},
                        [&] { return trace_.streams.append({owner, context, number, {}}); });
  }
  StreamId stream(SourceId source, uint32_t context, uint32_t number) {
    return stream(process(source), context, number);
  }

  ArgumentSetId new_argument_set() { return {argument_set_count_++}; }
  ArgumentSetId argument_set(SourceId source, uint32_t id) {
    return argument_sets_.get({source.value, id}, [&] { return new_argument_set(); });
  }

  // `owner` is needed only the first time, and is by default the source's own process.
  RuntimeId runtime(SourceId source, uint32_t client, ProcessId owner = {});

 private:
  using StringKey = Key<3>;
  static StringKey key_of(SourceId source, int64_t id);

  Trace& trace_;
  KeyMap<StringKey, StringId> strings_;
  // The same by source and id less 1, for as long as a source counts its ids up from 1.
  std::vector<std::vector<StringId>> counted_strings_;
  KeyMap<Key<2>, ProcessId> processes_;
  KeyMap<Key<4>, ThreadId> threads_;
  KeyMap<Key<2>, ArgumentSetId> argument_sets_;
  uint32_t argument_set_count_ = 0;
  KeyMap<Key<2>, RuntimeId> runtimes_;
  std::map<ProcessId, uint32_t> runtime_counts_;
  KeyMap<Key<2>, DeviceId> devices_;
  KeyMap<Key<3>, StreamId> streams_;
};

}  // namespace kernlane
