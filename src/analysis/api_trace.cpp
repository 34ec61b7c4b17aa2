#include "analysis/reports.h"
#include "analysis/time_order.h"
#include "model/names.h"

namespace kernlane {

ResultTable api_trace_report(const Scope& scope) {
  const ApiCalls& calls = scope.trace.api_calls;
  TimeOrder<ApiCallId> order;
  scope.api_calls().for_each([&](ApiCallId call) { order.add(calls.start[call], call); });
  order.sort();

  ResultTable table;
  table.empty_reason = "The trace has no CUDA API calls.";
  table.add_fields({{"start_ns", "Start", Unit::kInstant},
                    {"duration_ns", "Duration", Unit::kNanos},
                    {"kind", "API", Unit::kText, Priority::kLow},
                    {"name", "Name", Unit::kLabel},
                    process_field(scope),
                    origin_field(scope),
                    {"thread", "Thread", Unit::kId, Priority::kHigh},
                    {"thread_name", "Thread name", Unit::kText, Priority::kLow},
                    {"correlation", "Corr", Unit::kId, Priority::kMedium},
                    {"status", "Status", Unit::kId, Priority::kHigh}});
  table.make_rows(order.size(), [&scope, &calls, order](size_t index, std::span<Cell> row) {
    const ApiCallId call = order[index];
    const ThreadId thread = calls.thread[call];
    set_cells(row, {scope.instant(calls.start[call]), calls.end[call] - calls.start[call],
                    name_of(calls.kind[call]), scope.text(calls.name[call]),
                    scope.pid(scope.trace.threads.process[thread]),
                    scope.origin(scope.trace.threads.process[thread]), scope.tid(thread),
                    scope.text(scope.trace.threads.name[thread]), int64_t{calls.correlation[call]},
                    int64_t{calls.status[call]}});
  });
  return table;
}

}  // namespace kernlane
