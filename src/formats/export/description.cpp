#include "formats/export/description.h"

#include <fmt/core.h>

#include <array>

#include "formats/kineto_names.h"
#include "model/arguments.h"

namespace kernlane {
namespace {

std::string_view category_of(RangeKind kind) {
  switch (kind) {
    case RangeKind::kOperator:
      return "cpu_op";
    case RangeKind::kPython:
      return "python_function";
    case RangeKind::kOsCall:
      return "os_runtime";
    case RangeKind::kOpenAcc:
      return "openacc";
    case RangeKind::kOpenMp:
      return "openmp";
    default:
      return "user_annotation";
  }
}

std::string_view kineto_name(MemoryKind kind) {
  return kKinetoMemoryNames[kind == MemoryKind::kNone ? 0 : static_cast<size_t>(kind)];
}

// From CUPTI's, as the model spells them. Tools for PyTorch's traces go by these names.
std::string_view kineto_sync_name(std::string_view name) {
  if (name == "Event sync") return "Event Sync";
  if (name == "Stream wait event") return "Stream Wait Event";
  if (name == "Stream sync") return "Stream Sync";
  return name == "Context sync" ? "Context Sync" : name;
}

}  // namespace

const Description& Describer::describe(const Slice& slice) {
  const ArgumentSetId stored = describe_record(slice);
  // An extra row has a tid of its own.
  if (track_.kind == TrackKind::kThread && slice.row != 0)
    add("thread", export_.numbering.tid(index_, 0));
  add_stored(stored);
  return result_;
}

ArgumentSetId Describer::describe_record(const Slice& slice) {
  switch (slice.table) {
    case SliceTable::kRanges:
      return describe(RangeId{slice.record});
    case SliceTable::kApiCalls:
      return describe(ApiCallId{slice.record});
    case SliceTable::kGpuOps:
      return describe(GpuOpId{slice.record});
    case SliceTable::kGpuRanges:
      return describe(GpuRangeId{slice.record});
    case SliceTable::kSyncs:
      return describe(SyncId{slice.record});
    case SliceTable::kDeviceEvents:
      return describe(DeviceEventId{slice.record});
    case SliceTable::kOverheads:
      return describe(OverheadId{slice.record});
  }
  return {};
}

ArgumentSetId Describer::describe(RangeId range) {
  const Ranges& ranges = trace_.ranges;
  begin(category_of(ranges.kind[range]), ranges.name[range]);
  result_.is_instant = ranges.kind[range] == RangeKind::kMark;
  add_unless(0, "External id", ranges.external_id[range]);
  if (ranges.sequence[range] != 0) add("Sequence number", ranges.sequence[range] - 1);
  add_text("domain", trace_.strings[ranges.domain[range]]);
  return ranges.arguments[range];
}

ArgumentSetId Describer::describe(ApiCallId call) {
  const ApiCalls& calls = trace_.api_calls;
  begin(calls.kind[call] == ApiKind::kRuntime ? "cuda_runtime" : "cuda_driver", calls.name[call]);
  add_unless(0, "External id", calls.external_id[call]);
  add_unless(0, "correlation", calls.correlation[call]);
  add_unless(0, "status", calls.status[call]);
  return calls.arguments[call];
}

ArgumentSetId Describer::describe(GpuOpId op) {
  static constexpr std::array<std::string_view, 4> kCategories = {"kernel", "gpu_memcpy",
                                                                  "gpu_memset", "gpu_graph"};
  const GpuOps& ops = trace_.gpu_ops;
  const OpKind kind = ops.kind[op];
  begin(kCategories[static_cast<size_t>(kind)], ops.name[op]);
  if (kind == OpKind::kKernel) result_.name = export_.kernel_name(ops.name[op]);
  add_unless(0, "External id", ops.external_id[op]);
  // Where a file does not say whose its GPU work is, the launch does.
  const ApiCallId launch = ops.launch[op];
  add_place(ops.stream[op], launch.valid() ? trace_.threads.process[trace_.api_calls.thread[launch]]
                                           : track_.process);
  add_unless(0, "correlation", ops.correlation[op]);
  add_shape(ops.shape[op]);
  if (kind == OpKind::kMemcpy || kind == OpKind::kMemset) add_copy(op);
  return ops.arguments[op];
}

ArgumentSetId Describer::describe(GpuRangeId range) {
  const GpuRanges& ranges = trace_.gpu_ranges;
  begin("gpu_user_annotation", ranges.name[range]);
  add_place(ranges.stream[range], track_.process);
  add_text("domain", trace_.strings[ranges.domain[range]]);
  return ranges.arguments[range];
}

ArgumentSetId Describer::describe(SyncId sync) {
  const Syncs& syncs = trace_.syncs;
  begin("cuda_sync", syncs.name[sync]);
  result_.name = kineto_sync_name(result_.name);
  add_text("cuda_sync_kind", result_.name);
  add_place(syncs.stream[sync], track_.process);
  if (!syncs.stream[sync].valid()) add("stream", -1);
  add_unless(0, "correlation", syncs.correlation[sync]);
  add_unless(kNoNumber, "wait_on_cuda_event_id", syncs.event[sync]);
  add_unless(0, "wait_on_cuda_event_record_corr_id", syncs.event_correlation[sync]);
  return {};
}

ArgumentSetId Describer::describe(DeviceEventId event) {
  const DeviceEvents& events = trace_.device_events;
  const DeviceEventKind kind = events.kind[event];
  begin(is_unified_memory(kind) ? "unified_memory" : "preemption", events.name[event]);
  result_.is_instant = !has_duration(kind);
  add_place({}, track_.process);
  add_device("peer", events.peer[event]);
  if (has_size(kind)) add("bytes", events.amount[event]);
  if (kind == DeviceEventKind::kGpuFaults) add("faults", events.amount[event]);
  if (kind == DeviceEventKind::kPreemption) add("grid id", events.amount[event]);
  if (events.address[event] != 0)
    add_text("address", keep(fmt::format("{:#x}", events.address[event])));
  add_text("detail", trace_.strings[events.detail[event]]);
  return {};
}

ArgumentSetId Describer::describe(OverheadId overhead) {
  begin("overhead", trace_.overheads.name[overhead]);
  return {};
}

void Describer::begin(std::string_view category, StringId name) {
  result_.category = category;
  result_.name = trace_.strings[name];
  result_.is_instant = false;
  result_.arguments.clear();
  texts_.clear();
}

void Describer::add_unless(uint32_t absent, std::string_view key, uint32_t value) {
  if (value != absent) add(key, value);
}

void Describer::add_text(std::string_view key, std::string_view text) {
  if (!text.empty()) result_.arguments.push_back({key, text});
}

void Describer::add_device(std::string_view key, DeviceId device) {
  if (device.valid()) add_unless(kNoNumber, key, trace_.devices.ordinal[device]);
}

void Describer::add_place(StreamId stream, ProcessId owner) {
  add("process", export_.numbering.pid(owner));
  add_device("device", track_.device);
  if (!stream.valid()) return;
  add_unless(kNoNumber, "context", trace_.streams.context[stream]);
  add_unless(kNoNumber, "stream", trace_.streams.number[stream]);
}

void Describer::add_shape(ShapeId shape) {
  if (!shape.valid()) return;
  const Shapes& shapes = trace_.shapes;
  add("registers per thread", shapes.registers[shape]);
  add("shared memory",
      int64_t{shapes.static_shared_bytes[shape]} + shapes.dynamic_shared_bytes[shape]);
  add_unless(0, "dynamic shared memory", shapes.dynamic_shared_bytes[shape]);
  add_unless(0, "local memory per thread", shapes.local_bytes_per_thread[shape]);
  result_.arguments.push_back({"grid", shapes.grid[shape]});
  result_.arguments.push_back({"block", shapes.block[shape]});
}

void Describer::add_copy(GpuOpId op) {
  const Copies& copies = trace_.copies;
  const CopyId copy =
      CopyId::at(static_cast<size_t>(std::ranges::lower_bound(copies.op, op) - copies.op.begin()));
  add("bytes", copies.bytes[copy]);
  add_device("fromDevice", copies.from_device[copy]);
  add_device("toDevice", copies.to_device[copy]);

  constexpr std::string_view kCopy = "[CUDA memcpy ";
  const std::string_view name = result_.name;
  const std::string_view to = kineto_name(copies.to_memory[copy]);
  if (name == "[CUDA memset]") {
    result_.name = keep(fmt::format("Memset ({})", to));
  } else if (name.starts_with(kCopy) && name.ends_with(']')) {
    const std::string_view direction = name.substr(kCopy.size(), name.size() - kCopy.size() - 1);
    result_.name = keep(
        fmt::format("Memcpy {} ({} -> {})", direction, kineto_name(copies.from_memory[copy]), to));
  }
}

void Describer::add_stored(ArgumentSetId set) {
  const Arguments& stored = trace_.arguments;
  const size_t own_count = result_.arguments.size();
  for (const ArgumentId id : arguments_in(trace_, set)) {
    std::string_view key = trace_.strings[stored.key[id]];
    // Of two arguments with one key, readers keep one.
    const std::span own(result_.arguments.data(), own_count);
    if (std::ranges::find(own, key, &Description::Argument::key) != own.end())
      key = keep(fmt::format("{} (own)", key));
    result_.arguments.push_back({key, Description::Stored{stored.value[id], stored.kind[id]}});
  }
}

}  // namespace kernlane
