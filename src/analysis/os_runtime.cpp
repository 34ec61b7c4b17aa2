#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {

ResultTable os_runtime_report(const Scope& scope) {
  const Ranges& ranges = scope.trace.ranges;
  Tally tally(scope, Tally::Of::kThreads);
  scope.ranges().for_each([&](RangeId range) {
    if (ranges.kind[range] != RangeKind::kOsCall) return;
    tally.add({ranges.name[range]}, tally.place_of(ranges.thread[range]),
              ranges.end[range] - ranges.start[range]);
  });
  return plain_table(scope, tally, "os-runtime", "OS runtime calls",
                     "The trace has no OS runtime calls. They come from `nsys profile -t osrt`.");
}

}  // namespace kernlane
