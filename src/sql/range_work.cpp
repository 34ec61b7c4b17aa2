// The GPU work of ranges: what was launched inside one, or replays what was captured inside it.

#include "base/error.h"
#include "sql/catalog.h"

namespace kernlane::sql {
namespace {

// Visits the replayed work of a range, less what it also launched.
template <class Visit>
void for_each_replayed(const Trace& trace, RangeId range, const Visit& visit) {
  const Ranges& ranges = trace.ranges;
  for (size_t at = ranges.first_capture[range]; at < ranges.end_capture[range]; ++at) {
    const ReplayId replay = trace.capture_order[at];
    const uint32_t position = trace.replays.launch_position[replay];
    if (position < ranges.first_launch[range] || position >= ranges.end_launch[range])
      visit(trace.replays.op[replay]);
  }
}

int64_t count_work(const Trace& trace, RangeId range) {
  int64_t count = trace.ranges.end_launch[range] - trace.ranges.first_launch[range];
  for_each_replayed(trace, range, [&](GpuOpId /*op*/) { ++count; });
  return count;
}

Nanos add_duration(const Trace& trace, Nanos sum, GpuOpId op) {
  return saturating_add(sum, trace.gpu_ops.end[op] - trace.gpu_ops.start[op]);
}

void add_totals(const Trace& trace, Table& ranges) {
  const Lazy<Buffer<Nanos>> prefix_sums([&trace] {
    Buffer<Nanos> sums(1, 0);
    for (const GpuOpId op : trace.launch_order)
      sums.push_back(add_duration(trace, sums[sums.size() - 1], op));
    return sums;
  });
  const auto count = [&trace](RowNumber row) { return Value{count_work(trace, {row})}; };
  const auto duration = [&trace, prefix_sums](RowNumber row) {
    const RangeId range{row};
    Nanos sum = (*prefix_sums)[trace.ranges.end_launch[range]] -
                (*prefix_sums)[trace.ranges.first_launch[range]];
    for_each_replayed(trace, range, [&](GpuOpId op) { sum = add_duration(trace, sum, op); });
    return Value{sum};
  };
  ranges.columns.push_back(
      {"gpu_ops", ColumnType::kInteger, "How many GPU operations it launched", count, kLinks});
  ranges.columns.push_back(
      {"gpu_ns", ColumnType::kInteger, "Their summed duration", duration, kLinks});
}

struct RangeOp {
  RangeId range;
  GpuOpId op;
};

Buffer<RangeOp> list_work(const Trace& trace) {
  const Ranges& ranges = trace.ranges;
  int64_t count = 0;
  for (const RangeId range : ranges.ids()) count += count_work(trace, range);
  if (count >= UINT32_MAX) {
    throw Error("range_ops", "it would have over four billion rows",
                "Use ranges.gpu_ns, or cut a window with `kernlane convert`");
  }
  Buffer<RangeOp> pairs;
  for (const RangeId range : ranges.ids()) {
    for (size_t at = ranges.first_launch[range]; at < ranges.end_launch[range]; ++at)
      pairs.push_back({range, trace.launch_order[at]});
    for_each_replayed(trace, range, [&](GpuOpId op) { pairs.push_back({range, op}); });
  }
  return pairs;
}

}  // namespace

void add_range_work(const Trace& trace, Tables& tables) {
  add_totals(trace, table_named(tables, "ranges"));

  const Lazy<Buffer<RangeOp>> pairs([&trace] { return list_work(trace); });
  Table& table = tables.emplace_back(
      "range_ops", "Each range with each GPU operation that it launched, at any depth",
      [pairs] { return pairs->size(); });
  table.needs = kLinks;
  table.columns.push_back(
      {"range_id", ColumnType::kInteger, "The range",
       [pairs](RowNumber row) { return Value{int64_t{(*pairs)[row].range.value}}; }, 0, "ranges"});
  table.columns.push_back(
      {"op_id", ColumnType::kInteger, "The work",
       [pairs](RowNumber row) { return Value{int64_t{(*pairs)[row].op.value}}; }, 0, "gpu_ops"});
}

}  // namespace kernlane::sql
