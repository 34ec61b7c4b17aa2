#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {

ResultTable api_report(const Scope& scope) {
  const ApiCalls& calls = scope.trace.api_calls;
  Tally tally(scope, Tally::Of::kThreads);
  scope.api_calls().for_each([&](ApiCallId call) {
    tally.add({calls.name[call]}, tally.place_of(calls.thread[call]),
              calls.end[call] - calls.start[call]);
  });
  return plain_table(scope, tally, "api", "API calls", "The trace has no CUDA API calls.");
}

}  // namespace kernlane
