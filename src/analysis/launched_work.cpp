#include "analysis/launched_work.h"

#include "analysis/intervals.h"

namespace kernlane {
namespace {

// The slices of some ranges as stretches of positions, last one included.
std::vector<TimeSpan> merge_slices(std::span<const RangeId> ranges,
                                   const Column<RangeId, uint32_t>& firsts,
                                   const Column<RangeId, uint32_t>& ends) {
  IntervalUnion slices;
  for (const RangeId range : ranges) {
    if (firsts[range] != ends[range]) slices.add({firsts[range], ends[range] - 1});
  }
  return slices.take_stretches();
}

}  // namespace

LaunchedWork::LaunchedWork(const Scope& scope) : scope_(scope) {
  const GpuOps& ops = scope.trace.gpu_ops;
  GpuWork sum;
  sums_.push_back(sum);
  for (const GpuOpId op : scope.trace.launch_order) {
    if (scope.has_place_of(op)) sum.add({1, ops.end[op] - ops.start[op]});
    sums_.push_back(sum);
  }
}

bool LaunchedWork::has_any(RangeId range) const {
  const Ranges& ranges = scope_.trace.ranges;
  return ranges.first_launch[range] != ranges.end_launch[range] ||
         ranges.first_capture[range] != ranges.end_capture[range];
}

GpuWork LaunchedWork::of(std::span<const RangeId> ranges) const {
  const Trace& trace = scope_.trace;
  GpuWork work;
  const std::vector<TimeSpan> launches =
      merge_slices(ranges, trace.ranges.first_launch, trace.ranges.end_launch);
  for (const TimeSpan slice : launches) {
    const GpuWork& before = sums_[static_cast<size_t>(slice.start)];
    const GpuWork& after = sums_[static_cast<size_t>(slice.end) + 1];
    work.add({after.operations - before.operations, after.duration - before.duration});
  }
  for (const TimeSpan slice :
       merge_slices(ranges, trace.ranges.first_capture, trace.ranges.end_capture)) {
    for (const ReplayId replay : std::span(trace.capture_order)
                                     .subspan(static_cast<size_t>(slice.start),
                                              static_cast<size_t>(slice.duration()) + 1)) {
      const GpuOpId op = trace.replays.op[replay];
      const uint32_t position = trace.replays.launch_position[replay];
      if (scope_.has_place_of(op) && !touches(launches, {position, position}))
        work.add({1, trace.gpu_ops.end[op] - trace.gpu_ops.start[op]});
    }
  }
  return work;
}

}  // namespace kernlane
