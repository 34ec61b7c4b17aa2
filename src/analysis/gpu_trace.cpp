#include <algorithm>
#include <array>

#include "analysis/reports.h"
#include "analysis/time_order.h"
#include "model/names.h"

namespace kernlane {
namespace {

// In the order of kFields.
enum At : uint8_t {
  kStart,
  kDuration,
  kKind,
  kName,
  kProcess,
  kOrigin,
  kDevice,
  kContext,
  kStream,
  kCorrelation,
  kGrid,
  kBlock = kGrid + 3,
  kRegisters = kBlock + 3,
  kStaticShared,
  kDynamicShared,
  kLocal,
  kBytes,
  kBandwidth,
  kFromMemory,
  kToMemory,
  kFromDevice,
  kToDevice,
  kGridId,
  kParentGridId,
  kStreamName,
  kAddress,
  kFaults,
  kDetail,
  kFieldCount
};

using enum Priority;
constexpr std::array<Field, kFieldCount> kFields = {{
    {"start_ns", "Start", Unit::kInstant},
    {"duration_ns", "Duration", Unit::kNanos},
    {"kind", "Kind", Unit::kText, kDataOnly},
    {"name", "Name", Unit::kSymbol},
    {},
    {},
    {"device", "GPU", Unit::kId, kVital},
    {"context", "Context", Unit::kId, kDataOnly},
    {"stream", "Stream", Unit::kId, kVital},
    {"correlation", "Corr", Unit::kId, kLow},
    {"grid_x", "Grid", Unit::kId, kHigh},
    {"grid_y", "", Unit::kId, kHigh, true},
    {"grid_z", "", Unit::kId, kHigh, true},
    {"block_x", "Block", Unit::kId, kHigh},
    {"block_y", "", Unit::kId, kHigh, true},
    {"block_z", "", Unit::kId, kHigh, true},
    {"registers", "Regs", Unit::kCount, kLow},
    {"static_shared_bytes", "Static smem", Unit::kBytes, kLow},
    {"dynamic_shared_bytes", "Dynamic smem", Unit::kBytes, kLow},
    {"local_bytes_per_thread", "Local", Unit::kBytes, kLow},
    {"bytes", "Size", Unit::kBytes, kVital},
    {"bytes_per_second", "Bandwidth", Unit::kBandwidth, kHigh},
    {"source_memory", "From", Unit::kText, kLow},
    {"destination_memory", "To", Unit::kText, kLow},
    {"source_device", "From GPU", Unit::kId, kLow},
    {"destination_device", "To GPU", Unit::kId, kLow},
    {"grid_id", "Grid id", Unit::kId, kDataOnly},
    {"parent_grid_id", "Parent", Unit::kId, kMedium},
    {"stream_name", "Stream name", Unit::kText, kMedium},
    {"address", "Address", Unit::kAddress, kLow},
    {"faults", "Faults", Unit::kCount, kLow},
    {"detail", "Detail", Unit::kText, kMedium},
}};

// One of the two is valid.
struct Entry {
  GpuOpId op;
  DeviceEventId event;
};

void fill_size(int64_t bytes, Nanos duration, std::span<Cell> row) {
  row[kBytes] = bytes;
  if (duration > 0)
    row[kBandwidth] = static_cast<double>(bytes) * 1e9 / static_cast<double>(duration);
}

void fill_shape(const Shapes& shapes, ShapeId shape, std::span<Cell> row) {
  for (size_t axis = 0; axis < 3; ++axis) {
    row[kGrid + axis] = int64_t{shapes.grid[shape][axis]};
    row[kBlock + axis] = int64_t{shapes.block[shape][axis]};
  }
  row[kRegisters] = int64_t{shapes.registers[shape]};
  row[kStaticShared] = int64_t{shapes.static_shared_bytes[shape]};
  row[kDynamicShared] = int64_t{shapes.dynamic_shared_bytes[shape]};
  row[kLocal] = int64_t{shapes.local_bytes_per_thread[shape]};
}

void fill_op(const Scope& scope, GpuOpId op, std::span<Cell> row) {
  const Trace& trace = scope.trace;
  const GpuOps& ops = trace.gpu_ops;
  const Nanos duration = ops.end[op] - ops.start[op];
  row[kStart] = scope.instant(ops.start[op]);
  row[kDuration] = duration;
  row[kKind] = name_of(ops.kind[op]);
  row[kName] = scope.text(scope.shown_name(op));
  row[kProcess] = scope.pid(trace.devices.process[ops.device[op]]);
  row[kOrigin] = scope.origin(trace.devices.process[ops.device[op]]);
  row[kDevice] = scope.ordinal(ops.device[op]);
  row[kContext] = int64_t{trace.streams.context[ops.stream[op]]};
  row[kStream] = scope.stream_number(ops.stream[op]);
  row[kStreamName] = scope.text(trace.streams.name[ops.stream[op]]);
  row[kCorrelation] = int64_t{ops.correlation[op]};
  if (ops.shape[op].valid()) {
    fill_shape(trace.shapes, ops.shape[op], row);
    row[kGridId] = ops.grid_id[op];
    row[kParentGridId] = unless_zero(ops.parent_grid_id[op]);
  } else if (ops.kind[op] == OpKind::kMemcpy || ops.kind[op] == OpKind::kMemset) {
    const Copies& copies = trace.copies;
    const CopyId copy = CopyId::at(
        static_cast<size_t>(std::ranges::lower_bound(copies.op, op) - copies.op.begin()));
    fill_size(copies.bytes[copy], duration, row);
    row[kFromMemory] = text_cell(name_of(copies.from_memory[copy]));
    row[kToMemory] = text_cell(name_of(copies.to_memory[copy]));
    row[kFromDevice] = scope.ordinal(copies.from_device[copy]);
    row[kToDevice] = scope.ordinal(copies.to_device[copy]);
  }
}

void fill_event(const Scope& scope, DeviceEventId event, std::span<Cell> row) {
  const DeviceEvents& events = scope.trace.device_events;
  const DeviceEventKind kind = events.kind[event];
  const Nanos duration = events.end[event] - events.start[event];
  row[kStart] = scope.instant(events.start[event]);
  row[kDuration] = duration;
  row[kName] = scope.text(events.name[event]);
  row[kProcess] = scope.pid(events.process[event]);
  row[kOrigin] = scope.origin(events.process[event]);
  row[kDevice] = scope.ordinal(events.device[event]);
  row[kToDevice] = scope.ordinal(events.peer[event]);
  row[kDetail] = scope.text(events.detail[event]);
  if (is_unified_memory(kind)) {
    row[kKind] = "unified-memory";
    row[kAddress] = static_cast<int64_t>(events.address[event]);
    if (has_size(kind)) fill_size(events.amount[event], duration, row);
    if (kind == DeviceEventKind::kGpuFaults) row[kFaults] = events.amount[event];
  } else if (kind == DeviceEventKind::kPreemption) {
    row[kKind] = "preemption";
    row[kGridId] = events.amount[event];
  } else {
    row[kKind] = "environment";
  }
}

}  // namespace

ResultTable gpu_trace_report(const Scope& scope) {
  const DeviceEvents& events = scope.trace.device_events;
  TimeOrder<Entry> order;
  scope.gpu_ops().for_each([&](GpuOpId op) { order.add(scope.trace.gpu_ops.start[op], {op, {}}); });
  for (const DeviceEventId event : events.ids()) {
    if (scope.has_time(events.process[event], {events.start[event], events.end[event]}) &&
        scope.has_stream({}) &&
        (scope.has_device(events.device[event]) || scope.has_device(events.peer[event])) &&
        scope.has_name(events.name[event])) {
      order.add(events.start[event], {{}, event});
    }
  }
  order.sort();

  ResultTable table;
  table.empty_reason = "The trace has no GPU activity.";
  table.add_fields(kFields);
  table.fields[kProcess] = process_field(scope);
  table.fields[kOrigin] = origin_field(scope);
  table.make_rows(order.size(), [&scope, order](size_t index, std::span<Cell> row) {
    const Entry entry = order[index];
    entry.op.valid() ? fill_op(scope, entry.op, row) : fill_event(scope, entry.event, row);
  });
  return table;
}

}  // namespace kernlane
