#include "analysis/reports.h"
#include "analysis/steps/steps.h"

namespace kernlane {

std::vector<Report> cause_reports() {
  return {
      {"steps", "Each turn of the main loop, with warm-up told from steady state", steps_report,
       steps_needs(), kOfTime | kOfProcess | kOfDevice | kOfStream | kOfSteps, 0},
  };
}

}  // namespace kernlane
