#include "analysis/overviews.h"
#include "cli/analysis_run.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int run_info(const Options& options) {
  require_traces(options);
  const AnalysisRun run(options, info_needs());
  run.print(describe_inputs(run.scope(), run.files()));
  return 0;
}

}  // namespace

Command declare_info(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_printing(flags, options);
  return [&options] { return run_info(options); };
}

}  // namespace kernlane::cli
