// The GPU work of ranges, as two columns of `ranges` and the table `range_ops`.

#include "model/range_work.h"

#include "base/error.h"
#include "sql/catalog.h"

namespace kernlane::sql {
namespace {

GpuWork work_of(const RangeWork& work, RangeId range) { return work.of({&range, 1}); }

void add_totals(const Lazy<RangeWork>& work, Table& ranges) {
  const auto count = [work](RowNumber row) { return Value{work_of(*work, {row}).operations}; };
  const auto duration = [work](RowNumber row) { return Value{work_of(*work, {row}).duration}; };
  ranges.columns.push_back(
      {"gpu_ops", ColumnType::kInteger, "How many GPU operations it launched", count, kLinks});
  ranges.columns.push_back(
      {"gpu_ns", ColumnType::kInteger, "Their summed duration", duration, kLinks});
}

struct RangeOp {
  RangeId range;
  GpuOpId op;
};

Buffer<RangeOp> list_work(const Trace& trace, const RangeWork& work) {
  const Ranges& ranges = trace.ranges;
  int64_t count = 0;
  for (const RangeId range : ranges.ids()) count += work_of(work, range).operations;
  if (count >= UINT32_MAX) {
    throw Error("range_ops", "it would have over four billion rows",
                "Use ranges.gpu_ns, or cut a window with `kernlane convert`");
  }
  Buffer<RangeOp> pairs;
  for (const RangeId range : ranges.ids())
    for_each_op_of(trace, range, [&](GpuOpId op) { pairs.push_back({range, op}); });
  return pairs;
}

}  // namespace

void add_range_work(const Trace& trace, Tables& tables) {
  const Lazy<RangeWork> work(
      [&trace] { return RangeWork(trace, [](GpuOpId /*op*/) { return true; }); });
  add_totals(work, table_named(tables, "ranges"));

  const Lazy<Buffer<RangeOp>> pairs([&trace, work] { return list_work(trace, *work); });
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
