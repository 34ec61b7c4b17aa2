// The reports on nested host code: a framework's operators, and Python's frames.

#include <algorithm>

#include "analysis/accumulator.h"
#include "analysis/reports.h"
#include "analysis/work_by_group.h"
#include "model/arguments.h"
#include "model/nesting.h"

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

class NestedTimes final : public Accumulator {
 public:
  NestedTimes(const Scope& scope, RangeKind kind, Words words)
      : Accumulator(scope, Tally::Of::kThreads), kind_(kind), words_(std::move(words)) {}

  void add(const RangeShares& shares) override {
    const Ranges& ranges = scope_.trace.ranges;
    const Nesting nesting(scope_.trace, kind_);
    if (nesting.order().empty()) return;
    const Column<RangeId, Nanos> own_gpu = own_gpu_times(scope_, nesting);
    WorkByGroup work(scope_);
    KeyMap<uint64_t, StringId> shapes;
    for (const RangeId range : nesting.order()) {
      if (!scope_.ranges().contains(range)) continue;
      const ArgumentSetId set =
          scope_.question.by.shape ? ranges.arguments[range] : ArgumentSetId{};
      const StringId shape =
          shapes.get(set.value, [&] { return find_argument(scope_.trace, set, kInputShapes); });
      const size_t group =
          tally_.group_of({ranges.name[range], shape.value}, tally_.place_of(ranges.thread[range]));
      Sums& sum = entry_for(sums_, group);
      sum.own_gpu = saturating_add(sum.own_gpu, own_gpu[range]);
      work.add(group, range);
      if (!shares.is_counted(range)) continue;
      tally_.add_to(group, ranges.end[range] - ranges.start[range]);
      sum.self = saturating_add(sum.self, shares.self_time(nesting, range));
    }
    work.add_sums_to(work_);
  }

  ResultTable finish() override {
    ResultTable table = tally_.make_table(words_.key, words_.title, words_.empty_reason);
    add_fields(scope_, table);
    std::vector<Tally::Group> groups = tally_.finish();
    for (auto first = groups.begin(); first != groups.end();) {
      const std::span of_place(first, std::find_if(first, groups.end(), [&](const auto& group) {
                                 return group.place != first->place;
                               }));
      first += std::ssize(of_place);
      // Totals would put every wrapper above the code that does the work.
      std::ranges::stable_sort(of_place, {}, [&](const Tally::Group& group) {
        const auto& strings = scope_.trace.strings;
        return std::tuple(-sums_[group.number].self, -group.statistics.total,
                          strings[group.subject.name], strings[StringId{group.subject.first}]);
      });
      double all = 0;
      for (const Tally::Group& group : of_place)
        all += static_cast<double>(sums_[group.number].self);
      for (const Tally::Group& group : of_place) {
        const Sums& sum = sums_[group.number];
        const GpuWork work = entry_for(work_, group.number);
        tally_.add_place(table, group.place);
        table.add_cells({scope_.text(group.subject.name)});
        if (scope_.question.by.shape) table.add_cells({scope_.text(StringId{group.subject.first})});
        add_statistics(table, group);
        table.add_cells({sum.self, all > 0 ? 100 * static_cast<double>(sum.self) / all : 0.0,
                         work.operations, work.duration, sum.own_gpu});
      }
    }
    return table;
  }

 private:
  RangeKind kind_;
  Words words_;
  std::vector<Sums> sums_;
  std::vector<GpuWork> work_;
};

}  // namespace

std::unique_ptr<Accumulator> accumulate_operators(const Scope& scope) {
  return std::make_unique<NestedTimes>(
      scope, RangeKind::kOperator,
      Accumulator::Words{"operators", "Operators",
                         "The trace has no operators. They come from torch.profiler."});
}

ResultTable operators_report(const Scope& scope) { return accumulate_operators(scope)->of_all(); }

ResultTable python_report(const Scope& scope) {
  return NestedTimes(scope, RangeKind::kPython,
                     {"python", "Python functions",
                      "The trace has no Python frames. Give torch.profiler with_stack=True."})
      .of_all();
}

}  // namespace kernlane
