// The reports on nested host code: a framework's operators, and Python's frames.

#include <algorithm>

#include "analysis/launched_work.h"
#include "analysis/nesting.h"
#include "analysis/reports.h"
#include "analysis/tally.h"
#include "model/arguments.h"

namespace kernlane {
namespace {

// The GPU time that each range launched itself, and not through a range inside it.
Column<RangeId, Nanos> own_gpu_times(const Scope& scope, const Nesting& nesting) {
  const Trace& trace = scope.trace;
  const Ranges& ranges = trace.ranges;
  Column<RangeId, Nanos> times(nesting.order().empty() ? 0 : ranges.size(), 0);
  std::vector<RangeId> open;
  uint32_t position = 0;
  // Ranges and launches are in the same order, so one pass gives each launch its innermost range.
  const auto advance_to = [&](uint32_t end) {
    for (; position < end; ++position) {
      while (!open.empty() && ranges.end_launch[open.back()] <= position) open.pop_back();
      const GpuOpId op = trace.launch_order[position];
      if (!open.empty() && scope.has_place_of(op)) {
        times[open.back()] =
            saturating_add(times[open.back()], trace.gpu_ops.end[op] - trace.gpu_ops.start[op]);
      }
    }
  };
  for (const RangeId range : nesting.order()) {
    if (ranges.first_launch[range] == ranges.end_launch[range]) continue;
    advance_to(ranges.first_launch[range]);
    open.push_back(range);
  }
  advance_to(static_cast<uint32_t>(trace.launch_order.size()));
  return times;
}

struct Sums {
  Nanos self = 0;
  Nanos own_gpu = 0;
  std::vector<RangeId> with_work;
};

void add_fields(const Scope& scope, ResultTable& table) {
  table.add_fields({{"name", "Name", Unit::kLabel}});
  if (scope.question.by.shape) table.add_fields({{"input_shapes", "Input shapes"}});
  add_statistics_fields(table);
  for (Field& field : table.fields) {
    if (field.key == "percent") field.priority = Priority::kDataOnly;
    if (field.key == "max_ns" || field.key == "avg_ns") field.priority = Priority::kLow;
  }
  table.add_fields({{"self_ns", "Self", Unit::kNanos},
                    {"self_percent", "Share of self", Unit::kShare},
                    {"gpu_ops", "GPU ops", Unit::kCount, Priority::kLow},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kVital},
                    {"self_gpu_ns", "Self GPU", Unit::kNanos, Priority::kHigh}});
}

ResultTable nested_table(const Scope& scope, RangeKind kind, std::string key, std::string title,
                         std::string empty_reason) {
  const Ranges& ranges = scope.trace.ranges;
  const Nesting nesting(scope.trace, kind);
  const Column<RangeId, Nanos> own_gpu = own_gpu_times(scope, nesting);
  const LaunchedWork launched(scope);
  Tally tally(scope, Tally::Of::kThreads);
  std::vector<Sums> sums;
  KeyMap<uint64_t, StringId> shapes;
  for (const RangeId range : nesting.order()) {
    if (!scope.ranges().contains(range)) continue;
    const ArgumentSetId set = scope.question.by.shape ? ranges.arguments[range] : ArgumentSetId{};
    const StringId shape =
        shapes.get(set.value, [&] { return find_argument(scope.trace, set, kInputShapes); });
    Sums& sum = entry_for(
        sums, tally.add({ranges.name[range], shape.value}, tally.place_of(ranges.thread[range]),
                        ranges.end[range] - ranges.start[range]));
    sum.self = saturating_add(sum.self, nesting.self_time(range));
    sum.own_gpu = saturating_add(sum.own_gpu, own_gpu[range]);
    if (launched.has_any(range)) sum.with_work.push_back(range);
  }

  ResultTable table = tally.make_table(std::move(key), std::move(title), std::move(empty_reason));
  add_fields(scope, table);
  std::vector<Tally::Group> groups = tally.finish();
  for (auto first = groups.begin(); first != groups.end();) {
    const std::span of_place(first, std::find_if(first, groups.end(), [&](const auto& group) {
                               return group.place != first->place;
                             }));
    first += std::ssize(of_place);
    // Totals would put every wrapper above the code that does the work.
    std::ranges::stable_sort(of_place, {}, [&](const Tally::Group& group) {
      const auto& strings = scope.trace.strings;
      return std::tuple(-sums[group.number].self, -group.statistics.total,
                        strings[group.subject.name], strings[StringId{group.subject.first}]);
    });
    double all = 0;
    for (const Tally::Group& group : of_place) all += static_cast<double>(sums[group.number].self);
    for (const Tally::Group& group : of_place) {
      const Sums& sum = sums[group.number];
      const GpuWork work = launched.of(sum.with_work);
      tally.add_place(table, group.place);
      table.add_cells({scope.text(group.subject.name)});
      if (scope.question.by.shape) table.add_cells({scope.text(StringId{group.subject.first})});
      add_statistics(table, group);
      table.add_cells({sum.self, all > 0 ? 100 * static_cast<double>(sum.self) / all : 0.0,
                       work.operations, work.duration, sum.own_gpu});
    }
  }
  return table;
}

}  // namespace

ResultTable operators_report(const Scope& scope) {
  return nested_table(scope, RangeKind::kOperator, "operators", "Operators",
                      "The trace has no operators. They come from torch.profiler.");
}

ResultTable python_report(const Scope& scope) {
  return nested_table(scope, RangeKind::kPython, "python", "Python functions",
                      "The trace has no Python frames. Give torch.profiler with_stack=True.");
}

}  // namespace kernlane
