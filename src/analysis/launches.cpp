#include "analysis/reports.h"
#include "analysis/tally.h"
#include "base/units.h"
#include "model/names.h"

namespace kernlane {
namespace {

struct Waits {
  Buffer<Nanos> calls;
  Buffer<Nanos> queues;
  int64_t skewed = 0;
};

void add_times(ResultTable& table, const Statistics& times) {
  if (times.count == 0) return table.add_cells({{}, {}, {}, {}});
  table.add_cells({times.total, times.mean, times.median, times.max});
}

}  // namespace

ResultTable launches_report(const Scope& scope) {
  const GpuOps& ops = scope.trace.gpu_ops;
  const ApiCalls& calls = scope.trace.api_calls;
  // Work that the device launched carries its parent's correlation id, but that call did not launch
  // it.
  const auto launch_of = [&](GpuOpId op) {
    return ops.launched_by_device[op] ? ApiCallId{} : ops.launch[op];
  };
  // A graph launch starts many operations at one cost, which goes to the first of them.
  Column<ApiCallId, GpuOpId> first_op(calls.size(), GpuOpId{});
  scope.gpu_ops().for_each([&](GpuOpId op) {
    const ApiCallId call = launch_of(op);
    if (call.valid() && (!first_op[call].valid() || ops.start[op] < ops.start[first_op[call]]))
      first_op[call] = op;
  });

  Tally tally(scope, Tally::Of::kStreams);
  std::vector<Waits> waits;
  int64_t unlinked = 0;
  scope.gpu_ops().for_each([&](GpuOpId op) {
    const ApiCallId call = launch_of(op);
    const Tally::Subject subject{scope.shown_name(op), static_cast<uint32_t>(ops.kind[op]),
                                 (call.valid() ? calls.name[call] : StringId{}).value};
    Waits& group =
        entry_for(waits, tally.add(subject, tally.place_of(op), ops.end[op] - ops.start[op]));
    if (!call.valid()) {
      ++unlinked;
      return;
    }
    if (first_op[call] == op) group.calls.push_back(calls.end[call] - calls.start[call]);
    group.queues.push_back(std::max<Nanos>(0, ops.start[op] - calls.end[call]));
    if (ops.start[op] < calls.start[call]) ++group.skewed;
  });

  ResultTable table =
      tally.make_table("launches", "Launches", "The trace has no kernels, copies or sets.");
  using enum Priority;
  table.add_fields({{"kind", "Kind", Unit::kText, kDataOnly},
                    {"name", "Name", Unit::kSymbol},
                    {"api", "Launched by", Unit::kText, kHigh},
                    {"calls", "Count", Unit::kCount},
                    {"call_total_ns", "Call total", Unit::kNanos, kLow},
                    {"call_avg_ns", "Call avg", Unit::kNanos},
                    {"call_median_ns", "", Unit::kNanos, kDataOnly},
                    {"call_max_ns", "Call max", Unit::kNanos, kLow},
                    {"queue_total_ns", "", Unit::kNanos, kDataOnly},
                    {"queue_avg_ns", "Queue avg", Unit::kNanos},
                    {"queue_median_ns", "", Unit::kNanos, kDataOnly},
                    {"queue_max_ns", "Queue max", Unit::kNanos, kLow},
                    {"run_total_ns", "Run total", Unit::kNanos, kMedium},
                    {"run_avg_ns", "Run avg", Unit::kNanos},
                    {"run_median_ns", "", Unit::kNanos, kDataOnly},
                    {"run_max_ns", "Run max", Unit::kNanos, kLow},
                    {"skewed", "Skewed", Unit::kCount, kVital}});
  for (const Tally::Group& group : tally.finish()) {
    Waits& waited = waits[group.number];
    tally.add_place(table, group.place);
    table.add_cells({name_of(static_cast<OpKind>(group.subject.first)),
                     scope.text(group.subject.name), scope.text(StringId{group.subject.second}),
                     group.statistics.count});
    add_times(table, statistics_of(waited.calls));
    add_times(table, statistics_of(waited.queues));
    add_times(table, group.statistics);
    table.add_cells({waited.skewed});
  }
  if (unlinked != 0)
    table.notes.push_back("The trace has no launch call for " + count_of(unlinked, "operation") +
                          ".");
  return table;
}

}  // namespace kernlane
