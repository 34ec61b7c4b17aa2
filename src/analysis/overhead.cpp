#include "analysis/reports.h"
#include "analysis/tally.h"

namespace kernlane {

ResultTable overhead_report(const Scope& scope) {
  const Overheads& overheads = scope.trace.overheads;
  Tally tally(scope, Tally::Of::kProcesses);
  for (const OverheadId row : overheads.ids()) {
    const TimeSpan time{overheads.start[row], overheads.end[row]};
    if (scope.has_time(overheads.process[row], time) && scope.has_name(overheads.name[row])) {
      tally.add({overheads.name[row]}, {.process = overheads.process[row]}, time.duration());
    }
  }
  return plain_table(scope, tally, "overhead", "Profiler and driver overhead",
                     "The trace has no overhead records.");
}

}  // namespace kernlane
