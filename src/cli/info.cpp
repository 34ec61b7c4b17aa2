#include "analysis/overviews.h"
#include "cli/analysis_run.h"

namespace kernlane::cli {

int run_info(const Options& options) {
  const AnalysisRun run(options, info_needs());
  run.print(describe_inputs(run.scope(), run.files()));
  return 0;
}

}  // namespace kernlane::cli
