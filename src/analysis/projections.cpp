// Ranges as the GPU saw them: from the first start to the last end of the work launched inside.

#include "analysis/launched_work.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {
namespace {

// The extent of any slice of some GPU work, at a cost that does not grow with nesting.
class ExtentTree {
 public:
  ExtentTree(const Scope& scope, std::span<const GpuOpId> order)
      : leaves_(order.size()), nodes_(2 * leaves_) {
    const GpuOps& ops = scope.trace.gpu_ops;
    for (size_t place = leaves_; const GpuOpId op : order) {
      if (op.valid() && scope.has_place_of(op)) nodes_[place] = {ops.start[op], ops.end[op]};
      ++place;
    }
    for (size_t node = leaves_; node-- > 1;) {
      nodes_[node] = nodes_[2 * node];
      nodes_[node].include(nodes_[(2 * node) + 1]);
    }
  }

  TimeSpan extent(size_t first, size_t end) const {
    TimeSpan all;
    for (first += leaves_, end += leaves_; first < end; first /= 2, end /= 2) {
      if (first % 2 == 1) all.include(nodes_[first++]);
      if (end % 2 == 1) all.include(nodes_[--end]);
    }
    return all;
  }

 private:
  size_t leaves_;
  std::vector<TimeSpan> nodes_;
};

struct Projected {
  Nanos on_host = 0;
  std::vector<RangeId> ranges;
};

}  // namespace

ResultTable projections_report(const Scope& scope) {
  const Ranges& ranges = scope.trace.ranges;
  // A graph's replays lie far from the range that captured it, so only backward work is added.
  std::vector<GpuOpId> backward;
  for (const ReplayId replay : scope.trace.capture_order) {
    const GpuOpId op = scope.trace.replays.op[replay];
    const ApiCallId call = scope.trace.gpu_ops.launch[op];
    const bool is_backward = call.valid() && scope.trace.api_calls.start[call] ==
                                                 scope.trace.replays.capture_time[replay];
    backward.push_back(is_backward ? op : GpuOpId{});
  }
  const ExtentTree launches(scope, scope.trace.launch_order);
  const ExtentTree credited(scope, backward);
  Tally tally(scope, Tally::Of::kThreads);
  std::vector<Projected> groups;
  scope.ranges().for_each([&](RangeId range) {
    if (ranges.kind[range] != RangeKind::kRange) return;
    TimeSpan extent = launches.extent(ranges.first_launch[range], ranges.end_launch[range]);
    extent.include(credited.extent(ranges.first_capture[range], ranges.end_capture[range]));
    if (extent.empty()) return;
    Projected& group =
        entry_for(groups, tally.add({ranges.name[range], ranges.domain[range].value},
                                    tally.place_of(ranges.thread[range]), extent.duration()));
    group.on_host = saturating_add(group.on_host, ranges.end[range] - ranges.start[range]);
    group.ranges.push_back(range);
  });

  ResultTable table = tally.make_table("ranges-on-gpu", "Ranges projected onto the GPU",
                                       "The trace has no range that launched GPU work.");
  table.add_fields(
      {{"domain", "Domain", Unit::kText, Priority::kHigh}, {"name", "Name", Unit::kLabel}});
  add_statistics_fields(table);
  table.add_fields({{"host_ns", "On the host", Unit::kNanos, Priority::kHigh},
                    {"gpu_ops", "GPU ops", Unit::kCount, Priority::kMedium},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kVital}});
  const LaunchedWork launched(scope);
  for (const Tally::Group& group : tally.finish()) {
    const GpuWork work = launched.of(groups[group.number].ranges);
    tally.add_place(table, group.place);
    table.add_cells({scope.trace.strings[StringId{group.subject.first}],
                     scope.trace.strings[group.subject.name]});
    add_statistics(table, group);
    table.add_cells({groups[group.number].on_host, work.operations, work.duration});
  }
  return table;
}

}  // namespace kernlane
