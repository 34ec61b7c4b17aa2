#include <fmt/core.h>

#include "analysis/launched_work.h"
#include "analysis/reports.h"
#include "analysis/time_order.h"
#include "model/names.h"

namespace kernlane {
namespace {

// "color=#00ff00 category=2" for each set of arguments.
std::vector<std::string> describe_arguments(const Trace& trace) {
  const Arguments& arguments = trace.arguments;
  std::vector<std::string> texts;
  for (const ArgumentId argument : arguments.ids()) {
    texts.resize(std::max<size_t>(texts.size(), arguments.set[argument].value + size_t{1}));
    std::string& text = texts[arguments.set[argument].value];
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", trace.strings[arguments.key[argument]],
                        trace.strings[arguments.value[argument]]);
  }
  return texts;
}

}  // namespace

ResultTable range_trace_report(const Scope& scope) {
  const Ranges& ranges = scope.trace.ranges;
  TimeOrder<RangeId> order;
  scope.ranges().for_each([&](RangeId range) {
    if (ranges.kind[range] != RangeKind::kOpenAcc && ranges.kind[range] != RangeKind::kOpenMp)
      order.add(ranges.start[range], range);
  });
  order.sort();

  ResultTable table;
  table.empty_reason = "The trace has no ranges or marks.";
  table.add_fields({{"start_ns", "Start", Unit::kInstant},
                    {"duration_ns", "Duration", Unit::kNanos},
                    {"kind", "Kind", Unit::kText, Priority::kLow},
                    {"domain", "Domain", Unit::kText, Priority::kHigh},
                    {"name", "Name", Unit::kLabel},
                    process_field(scope),
                    origin_field(scope),
                    {"thread", "Thread", Unit::kId, Priority::kMedium},
                    {"gpu_ops", "GPU ops", Unit::kCount, Priority::kMedium},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kHigh},
                    {"arguments", "Arguments", Unit::kText, Priority::kMedium}});
  const auto launched = std::make_shared<LaunchedWork>(scope);
  table.make_rows(
      order.size(), [&scope, &ranges, order, launched, arguments = describe_arguments(scope.trace)](
                        size_t index, std::span<Cell> row) {
        const RangeId range = order[index];
        const ThreadId thread = ranges.thread[range];
        const GpuWork work = launched->of({&range, 1});
        const ArgumentSetId set = ranges.arguments[range];
        set_cells(row, {scope.instant(ranges.start[range]), ranges.end[range] - ranges.start[range],
                        name_of(ranges.kind[range]), scope.trace.strings[ranges.domain[range]],
                        scope.trace.strings[ranges.name[range]],
                        scope.pid(scope.trace.threads.process[thread]),
                        scope.origin(scope.trace.threads.process[thread]), scope.tid(thread),
                        work.operations, work.duration,
                        set.value < arguments.size() ? text_cell(arguments[set.value]) : Cell{}});
      });
  return table;
}

}  // namespace kernlane
