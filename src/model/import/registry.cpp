#include "model/import/registry.h"

#include <fmt/core.h>

#include "model/loss_kinds.h"

namespace kernlane {

Registry::StringKey Registry::key_of(SourceId source, int64_t id) {
  return {source.value, static_cast<uint32_t>(id), static_cast<uint32_t>(id >> 32)};
}

void Registry::add_source(SourceId source) {
  while (trace_.sources.size() <= source.value) {
    counted_strings_.emplace_back();
    const SourceId added = SourceId::at(trace_.sources.size());
    trace_.sources.emplace_back().process =
        trace_.processes.append({added, kNoNumber, {}, kNoNumber});
  }
}

void Registry::define_string(SourceId source, int64_t id, std::string_view text) {
  if (id == 0) return;
  const StringId string =
      strings_.get(key_of(source, id), [&] { return trace_.strings.intern(text); });
  std::vector<StringId>& counted = counted_strings_[source.value];
  if (id == std::ssize(counted) + 1) counted.push_back(string);
}

StringId Registry::string(SourceId source, field::String reference) {
  if (reference.id == 0) return {};
  const std::vector<StringId>& counted = counted_strings_[source.value];
  if (const size_t index = static_cast<size_t>(reference.id) - 1; index < counted.size())
    return counted[index];
  return strings_.get(key_of(source, reference.id), [&] {
    trace_.losses.add(loss::kMissingName);
    // The same number means another name in another source.
    return trace_.strings.intern(source.value == 0 ? fmt::format("<missing name {}>", reference.id)
                                                   : fmt::format("<missing name {} of source {}>",
                                                                 reference.id, source.value));
  });
}

StringId Registry::name(SourceId source, field::String reference) {
  const StringId id = string(source, reference);
  return id.valid() ? id : trace_.strings.intern("<unnamed>");
}

ProcessId Registry::process(SourceId source, uint32_t pid) {
  if (pid == kNoNumber) return process(source);
  return processes_.get({source.value, pid}, [&] {
    const ProcessId main = process(source);
    if (trace_.processes.pid[main] != kNoNumber)
      return trace_.processes.append({source, pid, {}, kNoNumber});
    trace_.processes.pid[main] = pid;
    return main;
  });
}

RuntimeId Registry::runtime(SourceId source, uint32_t client, ProcessId owner) {
  return runtimes_.get({source.value, client}, [&] {
    if (!owner.valid()) owner = process(source);
    return trace_.runtimes.append({owner, runtime_counts_[owner]++, kNotCounted, {}, {}});
  });
}

}  // namespace kernlane
