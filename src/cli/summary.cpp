#include "analysis/overviews.h"
#include "cli/analysis_run.h"

namespace kernlane::cli {

int run_summary(const Options& options) {
  const AnalysisRun run(options, summary_needs());
  run.print(summarize(run.scope(), run.files()));
  return 0;
}

}  // namespace kernlane::cli
