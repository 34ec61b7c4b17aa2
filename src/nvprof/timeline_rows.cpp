#include "nvprof/timeline_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/activity.h"
#include "model/pairing.h"
#include "nvprof/gauge_cells.h"

namespace kernlane::nvprof {
namespace {

// With its kernel's name after it.
constexpr size_t kLongestCallName = 255;

// nvprof shows only the low half of the address in "PC 0x5568edab20b0".
Cell program_counter_cell(std::string_view text) {
  const std::string_view digits = text.substr(text.find('x') + 1);
  uint64_t address = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
  return text_cell(fmt::format("PC {:#x}", static_cast<uint32_t>(address)));
}

Cell memory_cell(MemoryKind kind) {
  constexpr std::array kNames = {"Unknown", "Pageable", "Pinned", "Device", "Array", "Managed"};
  const auto index = static_cast<size_t>(kind);
  return index < kNames.size() ? text_cell(kNames[index]) : Cell{};
}

Cell unified_memory_cell(const Trace& trace, DeviceEventId event) {
  const DeviceEvents& events = trace.device_events;
  const DeviceEventKind kind = events.kind[event];
  if (kind == DeviceEventKind::kCpuFault)
    return program_counter_cell(trace.strings[events.detail[event]]);
  if (kind == DeviceEventKind::kGpuFaults) return text_cell(std::to_string(events.amount[event]));
  if (!has_size(kind)) return {};
  Cell size = measured_cell(Measure::kSize, events.amount[event]);
  size.sets_unit = false;
  return size;
}

}  // namespace

TimelineRows::TimelineRows(const View& view, const Measurements& measurements)
    : view_(view), trace_(view.trace), instants_(measurements.instants()) {
  if (view.flags.gpu_trace) list_ops();
  if (view.flags.api_trace) list_calls_and_markers();
  list_events();
  if (view.flags.gpu_trace) list_instants();
  std::ranges::sort(entries_);
  contents_.work_or_calls =
      std::ranges::any_of(entries_, [](const Entry& entry) { return entry.kind < Kind::kMark; });
}

void TimelineRows::list_ops() {
  const GpuOps& ops = trace_.gpu_ops;
  for (const GpuOpId op : ops.ids()) {
    if (!view_.shows(op)) continue;
    const Kind transfer = ops.kind[op] == OpKind::kMemset ? Kind::kSet : Kind::kCopy;
    entries_.push_back(
        {ops.start[op], ops.kind[op] == OpKind::kKernel ? Kind::kKernel : transfer, op.value});
    contents_.child_kernels = contents_.child_kernels || ops.launched_by_device[op];
  }
  for (const CopyId copy : trace_.copies.ids()) {
    if (!view_.shows(trace_.copies.op[copy])) continue;
    contents_.copies = true;
    contents_.peers = contents_.peers || trace_.copies.from_device[copy].valid();
  }
  trace_.for_each_detail<activity::CdpKernel>([&](SourceId source, const auto& row) {
    parent_blocks_[{source, row.gridId}] = {row.parentBlockX, row.parentBlockY, row.parentBlockZ};
  });
  trace_.for_each_detail<activity::Memcpy2>([&](SourceId source, const auto& row) {
    const Nanos start = saturating_add(row.start, trace_.sources[source.value].shift);
    peer_contexts_[{source, start}] = {row.srcContextId, row.dstContextId};
  });
}

void TimelineRows::list_calls_and_markers() {
  const ApiCalls& calls = trace_.api_calls;
  for (const ApiCallId call : calls.ids()) {
    const Kind kind = calls.kind[call] == ApiKind::kDriver ? Kind::kDriverCall : Kind::kRuntimeCall;
    if (view_.shows(call)) entries_.push_back({calls.start[call], kind, call.value});
  }
  const GpuOps& ops = trace_.gpu_ops;
  kernel_of_call_.resize(calls.size());
  for (const GpuOpId op : ops.ids()) {
    if (ops.kind[op] == OpKind::kKernel && !ops.launched_by_device[op] && ops.launch[op].valid())
      kernel_of_call_[ops.launch[op].value] = op;
  }
  trace_.for_each_detail<activity::Marker>([&](SourceId source, const activity::Marker& row) {
    if (role_of(row) != MarkerRole::kEnd || row.domain.id != 0) return;
    ends_without_domain_.emplace(source,
                                 saturating_add(row.timestamp, trace_.sources[source.value].shift));
  });
  const Ranges& ranges = trace_.ranges;
  for (const RangeId range : ranges.ids()) {
    if (!view_.shows(range)) continue;
    if (ranges.kind[range] == RangeKind::kMark) {
      entries_.push_back({ranges.start[range], Kind::kMark, range.value});
    } else if (ranges.kind[range] == RangeKind::kRange) {
      entries_.push_back({ranges.start[range], Kind::kRangeStart, range.value});
      entries_.push_back({ranges.end[range], Kind::kRangeEnd, range.value});
    }
  }
}

void TimelineRows::list_events() {
  const DeviceEvents& events = trace_.device_events;
  for (const DeviceEventId event : events.ids()) {
    if (!view_.shows(event)) continue;
    if (events.kind[event] == DeviceEventKind::kReading) {
      contents_.readings = true;
    } else if (is_unified_memory(events.kind[event])) {
      contents_.unified_memory = true;
    } else {
      continue;
    }
    entries_.push_back({events.start[event], Kind::kEvent, event.value});
  }
}

void TimelineRows::list_instants() {
  for (uint32_t index = 0; index < instants_.size(); ++index) {
    const Gauge& gauge = *instants_[index].reading.gauge;
    (gauge.is_event ? contents_.instant_events : contents_.instant_metrics) = true;
    contents_.instant_rates = contents_.instant_rates || gauge.kind == ValueKind::kThroughput;
    entries_.push_back({instants_[index].time, Kind::kInstant, index});
  }
}

TimelineRow TimelineRows::operator[](size_t index) const {
  const Entry& entry = entries_[index];
  TimelineRow row;
  row.start = entry.time - entries_.front().time;
  switch (entry.kind) {
    case Kind::kCopy:
    case Kind::kSet:
    case Kind::kKernel:
      describe(GpuOpId{entry.row}, row);
      break;
    case Kind::kDriverCall:
    case Kind::kRuntimeCall:
      describe(ApiCallId{entry.row}, row);
      break;
    case Kind::kMark:
    case Kind::kRangeStart:
    case Kind::kRangeEnd:
      row.name = marker_name(entry.kind, RangeId{entry.row});
      break;
    case Kind::kEvent:
      describe(DeviceEventId{entry.row}, row);
      break;
    case Kind::kInstant:
      describe(instants_[entry.row], row);
  }
  return row;
}

SourceId TimelineRows::source_of(GpuOpId op) const {
  return trace_.processes.source[trace_.devices.process[trace_.gpu_ops.device[op]]];
}

std::string TimelineRows::marker_name(Kind kind, RangeId range) const {
  const Ranges& ranges = trace_.ranges;
  const SourceId source = trace_.processes.source[trace_.threads.process[ranges.thread[range]]];
  const bool lacks_domain =
      kind == Kind::kRangeEnd && ends_without_domain_.contains({source, ranges.end[range]});
  const std::string_view edge = kind == Kind::kRangeEnd ? "Range end" : "Range start";
  return fmt::format("[{}] {} (Domain: {})", kind == Kind::kMark ? "Marker" : edge,
                     trace_.strings[ranges.name[range]],
                     view_.or_unnamed(lacks_domain ? StringId{} : ranges.domain[range]));
}

// CSV has a column for the correlation id.
std::string TimelineRows::kernel_name(GpuOpId op) const {
  const GpuOps& ops = trace_.gpu_ops;
  const std::string_view name = view_.op_name(ops.name[op]);
  if (view_.flags.style.csv || ops.launched_by_device[op]) return std::string(name);
  return fmt::format("{} [{}]", name, ops.correlation[op]);
}

void TimelineRows::describe(GpuOpId op, TimelineRow& row) const {
  const GpuOps& ops = trace_.gpu_ops;
  const StreamId stream = ops.stream[op];
  row.duration = measured_cell(Measure::kTime, ops.end[op] - ops.start[op]);
  row.device = text_cell(view_.device_name(ops.device[op]));
  row.context =
      text_cell(view_.context_name(trace_.streams.process[stream], trace_.streams.context[stream]));
  row.stream = text_cell(view_.stream_name(stream));
  row.correlation = count_cell(ops.correlation[op]);
  row.op = op;
  ops.kind[op] == OpKind::kKernel ? describe_kernel(op, row) : describe_copy(op, row);
}

void TimelineRows::describe_kernel(GpuOpId op, TimelineRow& row) const {
  const GpuOps& ops = trace_.gpu_ops;
  row.name = kernel_name(op);
  if (const ShapeId shape = ops.shape[op]; shape.valid()) {
    const Shapes& shapes = trace_.shapes;
    row.grid = shapes.grid[shape];
    row.block = shapes.block[shape];
    row.registers = count_cell(shapes.registers[shape]);
    row.static_shared = measured_cell(Measure::kSize, shapes.static_shared_bytes[shape]);
    row.dynamic_shared = measured_cell(Measure::kSize, shapes.dynamic_shared_bytes[shape]);
  }
  row.grid_id = count_cell(ops.grid_id[op]);
  if (!ops.launched_by_device[op]) return;
  row.parent_grid_id = count_cell(ops.parent_grid_id[op]);
  const auto parent = parent_blocks_.find({source_of(op), ops.grid_id[op]});
  if (parent != parent_blocks_.end()) row.parent_block = parent->second;
}

void TimelineRows::describe_copy(GpuOpId op, TimelineRow& row) const {
  const GpuOps& ops = trace_.gpu_ops;
  const Copies& copies = trace_.copies;
  const CopyId copy =
      CopyId::at(static_cast<size_t>(std::ranges::lower_bound(copies.op, op) - copies.op.begin()));
  row.name = trace_.strings[ops.name[op]];
  row.size = measured_cell(Measure::kSize, copies.bytes[copy]);
  if (const double seconds = row.duration.quantity.value * 1e-9; seconds > 0)
    row.throughput.quantity = {Measure::kRate, row.size.quantity.value / seconds};
  // nvprof gives the memory that a set writes as its source.
  const bool is_set = ops.kind[op] == OpKind::kMemset;
  const MemoryKind from_memory = is_set ? copies.to_memory[copy] : copies.from_memory[copy];
  row.from_memory =
      memory_cell(from_memory == MemoryKind::kNone ? MemoryKind::kUnknown : from_memory);
  if (!is_set) row.to_memory = memory_cell(copies.to_memory[copy]);
  if (const DeviceId from = copies.from_device[copy]; from.valid())
    row.from_device = text_cell(view_.device_name(from));
  if (const DeviceId to = copies.to_device[copy]; to.valid())
    row.to_device = text_cell(view_.device_name(to));
  const auto contexts = peer_contexts_.find({source_of(op), ops.start[op]});
  if (contexts == peer_contexts_.end() || !copies.from_device[copy].valid()) return;
  const ProcessId process = trace_.devices.process[ops.device[op]];
  row.from_context = text_cell(view_.context_name(process, contexts->second[0]));
  row.to_context = text_cell(view_.context_name(process, contexts->second[1]));
}

void TimelineRows::describe(ApiCallId call, TimelineRow& row) const {
  const ApiCalls& calls = trace_.api_calls;
  row.duration = measured_cell(Measure::kTime, calls.end[call] - calls.start[call]);
  row.correlation = count_cell(calls.correlation[call]);
  row.name = trace_.strings[calls.name[call]];
  if (const GpuOpId kernel = kernel_of_call_[call.value]; kernel.valid() && !view_.flags.style.csv)
    row.name += fmt::format(" ({})", kernel_name(kernel));
  if (row.name.size() > kLongestCallName) row.name.resize(kLongestCallName);
}

void TimelineRows::describe(DeviceEventId event, TimelineRow& row) const {
  const DeviceEvents& events = trace_.device_events;
  row.name = trace_.strings[events.name[event]];
  if (const DeviceId device = events.device[event]; device.valid()) {
    const DeviceId peer = events.peer[event];
    row.device =
        text_cell(view_.device_name(device) + (peer.valid() ? ", " + view_.device_name(peer) : ""));
  }
  if (events.kind[event] == DeviceEventKind::kReading) {
    row.system = text_cell(trace_.strings[events.detail[event]]);
    return;
  }
  if (has_duration(events.kind[event]))
    row.duration = measured_cell(Measure::kTime, events.end[event] - events.start[event]);
  row.unified_memory = unified_memory_cell(trace_, event);

  const Style& style = view_.flags.style;
  if (has_size(events.kind[event]) && !style.csv && !style.has_column_units)
    row.unified_memory = bare_cell(in_full_with_unit(row.unified_memory.quantity));
  row.address = text_cell(fmt::format("{:#x}", events.address[event]));
}

void TimelineRows::describe(const InstantValue& instant, TimelineRow& row) const {
  const auto& [gauge, value] = instant.reading;
  const Style& style = view_.flags.style;
  row.device = text_cell(view_.device_name(instant.device));
  row.name = gauge->name;
  if (gauge->instance)
    row.name += fmt::format(" [instance {}]{}", *gauge->instance, style.csv ? " " : "");
  Cell& cell = gauge->is_event ? row.instant_event : row.instant_metric;
  if (gauge->kind != ValueKind::kThroughput || value.state != ValueState::kValid) {
    cell = value_cell(instant.reading, style, kInstantWidth);
    return;
  }
  const Quantity rate{Measure::kRate, as_real(value.value)};
  cell = bare_cell(style.csv ? in_full(rate, Scale::kBase) : in_full_with_unit(rate));
}

}  // namespace kernlane::nvprof
