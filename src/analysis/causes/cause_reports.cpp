#include "analysis/causes/cause_reports.h"

#include "analysis/graph/graph.h"
#include "analysis/reports.h"
#include "analysis/steps/steps.h"

namespace kernlane {

std::vector<Report> cause_reports() {
  return {
      {"steps", "Each turn of the main loop, with warm-up told from steady state", steps_report,
       steps_needs(), kOfTime | kOfProcess | kOfDevice | kOfStream | kOfSteps, 0},
      {"idle", "Each GPU's idle time by cause, with what the host was doing", causal::idle_report,
       causal::Graph::needs(), kOfTime | kOfProcess | kOfDevice | kOfStream, 0},
      {"critical-path", "What the chain of dependencies that ends last consists of",
       causal::critical_path_report, causal::Graph::needs(), kOfHost, 0, Clocks::kAligned},
  };
}

}  // namespace kernlane
