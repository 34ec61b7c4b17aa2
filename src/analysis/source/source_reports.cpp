#include "analysis/source/source_reports.h"

#include "analysis/reports.h"
#include "model/instructions.h"

namespace kernlane {

std::vector<Report> source_reports() {
  return {{"source", "Stall samples, executions, divergence and memory accesses by source line",
           source_report, Instructions::needs_of_counts_too(), kOfGpu | kOfSourceText,
           kByDevice | kOfInstruction},
          {"stalls", "Why the warps of each kernel waited, from PC samples", stalls_report,
           Instructions::needs_of_samples(), kOfGpu, kByDevice}};
}

}  // namespace kernlane
