#include "cli/analysis_run.h"
#include "cli/shared_flags.h"
#include "view/pages/pages.h"

namespace kernlane::cli {
namespace {

int run_html(const Options& options) {
  require_traces(options);
  if (options.output.empty()) throw UsageError("give the file to write, such as -o report.html");
  const AnalysisRun run(options, pages::report_needs(), Clocks::kAligned);
  run.write(pages::make_html_report(run.scope(), run.files()));
  return 0;
}

}  // namespace

Command declare_html(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_output(flags, options.output, options.force, "The file to write");
  add_whole_run_filters(flags, options.question);
  add_step(flags, options.question);
  return [&options] { return run_html(options); };
}

}  // namespace kernlane::cli
