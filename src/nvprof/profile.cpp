#include "nvprof/profile.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/demangle.h"
#include "model/activity.h"
#include "model/blobs.h"
#include "model/build_trace.h"
#include "model/event_tables.h"
#include "model/forwarding_sink.h"
#include "model/import/timed_rows.h"
#include "nvprof/reports.h"

namespace kernlane::nvprof {
namespace {

// Passes records on, and keeps the callback id of each call that the importer keeps.
class Tap final : public ForwardingSink {
 public:
  Tap(RecordSink& next, Buffer<uint32_t>& callback_ids)
      : ForwardingSink(next), ids_(callback_ids) {}

  void consume(const Batch& batch) override {
    if (batch.schema == &activity::Runtime::schema || batch.schema == &activity::Driver::schema ||
        batch.schema == &event::Call::schema) {
      rows_.choose(batch);
      rows_.copy(ids_, batch.integers("cbid"));
    }
    next().consume(batch);
  }

 private:
  Buffer<uint32_t>& ids_;
  TimedRows rows_;
};

// A part of --kernels: a number must be equal, and anything else is searched for in the name.
class PathPart {
 public:
  explicit PathPart(const std::string& text)
      : is_number_(!text.empty() && text.find_first_not_of("0123456789") == std::string::npos),
        pattern_(text) {}

  bool matches(int64_t number, const std::string& name) const {
    return is_number_ ? pattern_.pattern() == std::to_string(number)
                      : RE2::PartialMatch(name, pattern_);
  }

 private:
  bool is_number_;
  RE2 pattern_;
};

}  // namespace

Profile load_profile(const RecordSupply& supply, const Flags& flags) {
  Needs needs{.links = true, .mangled = true};
  needs.shapes = needs.grids = needs.copies = flags.gpu_trace;
  needs.streams = flags.gpu_trace || flags.kernels;
  needs.details = Measurements::tables();
  std::ranges::copy(pc_sample_tables(), std::back_inserter(needs.details));
  needs.details.push_back(&activity::StringTable::schema);
  if (needs.streams) needs.details.push_back(&activity::Name::schema);
  if (flags.gpu_trace) {
    needs.details.push_back(&activity::CdpKernel::schema);
    needs.details.push_back(&activity::Memcpy2::schema);
  }
  if (flags.api_trace) needs.details.push_back(&activity::Marker::schema);
  Profile profile;
  const auto tapped = [&](RecordSink& sink) {
    Tap tap(sink, profile.callback_ids);
    supply(tap);
  };
  profile.trace = build_trace(tapped, needs);
  return profile;
}

std::vector<uint32_t> recorded_pids(const Trace& trace) {
  std::vector<bool> has_records(trace.processes.size());
  for (const ThreadId thread : trace.api_calls.thread)
    has_records[trace.threads.process[thread].value] = true;
  for (const ThreadId thread : trace.ranges.thread)
    has_records[trace.threads.process[thread].value] = true;
  for (const DeviceId device : trace.gpu_ops.device)
    has_records[trace.devices.process[device].value] = true;
  for (const ProcessId process : trace.device_events.process) has_records[process.value] = true;
  std::vector<uint32_t> pids;
  for (const ProcessId process : trace.processes.ids()) {
    const uint32_t pid = trace.processes.pid[process];
    if (has_records[process.value] && std::ranges::count(pids, pid) == 0) pids.push_back(pid);
  }
  return pids;
}

View::View(const Profile& profile, const Flags& chosen, std::optional<uint32_t> pid)
    : trace(profile.trace), flags(chosen), callback_ids_(profile.callback_ids), pid_(pid) {
  if (flags.demangles) {
    for (const StringId name : trace.kernel_names) demangled_[name] = demangle(trace.strings[name]);
  }
  name_contexts();
  const GpuOps& ops = trace.gpu_ops;
  for (const GpuOpId op : ops.ids())
    is_shown_.push_back(ops.kind[op] != OpKind::kGraph && shows(ops.device[op]));
  if (flags.kernels) choose_kernels(*flags.kernels);
}

void View::name_contexts() {
  trace.for_each_detail<activity::Name>([&](SourceId source, const activity::Name& row) {
    const ObjectId object = decode_object_id(row.objectKind, row.objectId);
    if (object.kind != ObjectKind::kContext) return;
    if (const std::string_view name = text(source, row.name); !name.empty())
      context_names_[{source, object.context}] = name;
  });
}

void View::choose_kernels(const KernelPath& path) {
  const GpuOps& ops = trace.gpu_ops;
  const PathPart context(path.context);
  const PathPart stream(path.stream);
  const auto is_wanted_place = [&](StreamId place) {
    const uint32_t number = trace.streams.context[place];
    return context.matches(number, context_name(trace.streams.process[place], number)) &&
           stream.matches(trace.streams.number[place], stream_name(place));
  };
  std::vector<GpuOpId> candidates;
  for (const GpuOpId op : ops.ids()) {
    if (!shows(op) || ops.kind[op] != OpKind::kKernel) continue;
    is_shown_[op.value] = false;
    if (shows_symbol(trace.strings[ops.name[op]]) && is_wanted_place(ops.stream[op]))
      candidates.push_back(op);
  }
  std::ranges::stable_sort(candidates, {}, [&](GpuOpId op) { return ops.start[op]; });
  const PathPart invocation(path.invocation);
  std::map<StringId, int64_t> invocations;
  for (const GpuOpId op : candidates) {
    const int64_t number = ++invocations[ops.name[op]];
    is_shown_[op.value] = invocation.matches(number, std::to_string(number));
  }
}

bool View::shows(DeviceId device) const {
  return shows(trace.devices.process[device]) &&
         (flags.devices.empty() ||
          std::ranges::count(flags.devices, trace.devices.ordinal[device]) != 0);
}

bool View::shows(DeviceEventId event) const {
  const DeviceEvents& events = trace.device_events;
  if (!events.device[event].valid()) return shows(events.process[event]);
  return shows(events.device[event]) || (events.peer[event].valid() && shows(events.peer[event]));
}

bool View::shows_symbol(std::string_view symbol) const {
  if (!flags.kernels) return true;
  const auto [entry, is_new] = is_symbol_shown_.try_emplace(symbol);
  if (is_new) {
    const RE2 name(flags.kernels->name);
    entry->second =
        RE2::PartialMatch(std::string(symbol), name) || RE2::PartialMatch(demangle(symbol), name);
  }
  return entry->second;
}

DeviceId View::find_device(SourceId source, uint32_t ordinal) const {
  const Devices& all = trace.devices;
  for (const DeviceId device : all.ids()) {
    if (all.ordinal[device] == ordinal && trace.processes.source[all.process[device]] == source)
      return device;
  }
  return {};
}

std::vector<DeviceId> View::devices() const {
  std::vector<DeviceId> shown;
  for (const DeviceId device : trace.devices.ids()) {
    if (shows(device)) shown.push_back(device);
  }
  std::ranges::sort(shown, {}, [&](DeviceId device) {
    return std::pair(trace.devices.process[device], trace.devices.ordinal[device]);
  });
  return shown;
}

std::string_view View::op_name(StringId name) const {
  const auto found = demangled_.find(name);
  return found != demangled_.end() ? found->second : trace.strings[name];
}

std::string View::symbol_name(std::string_view symbol) const {
  return flags.demangles ? demangle(symbol) : std::string(symbol);
}

std::string_view View::text(SourceId source, field::String string) const {
  if (texts_.empty()) {
    trace.for_each_detail<activity::StringTable>(
        [&](SourceId owner, const auto& row) { texts_[{owner, row._id_}] = row.value; });
  }
  const auto found = texts_.find({source, string.id});
  return found != texts_.end() ? found->second : "";
}

std::string View::device_name(DeviceId device) const {
  const Devices& devices = trace.devices;
  const StringId name =
      devices.label[device].valid() ? devices.label[device] : devices.name[device];
  if (!name.valid()) return std::to_string(devices.ordinal[device]);
  return fmt::format("{} ({})", trace.strings[name], devices.ordinal[device]);
}

std::string View::context_name(ProcessId process, uint32_t context) const {
  const auto found = context_names_.find({trace.processes.source[process], context});
  return found != context_names_.end() ? found->second : std::to_string(context);
}

std::string View::stream_name(StreamId stream) const {
  const StringId name = trace.streams.name[stream];
  return name.valid() ? std::string(trace.strings[name])
                      : std::to_string(trace.streams.number[stream]);
}

std::string_view View::or_unnamed(StringId name) const {
  return name.valid() ? trace.strings[name] : "<unnamed>";
}

}  // namespace kernlane::nvprof
