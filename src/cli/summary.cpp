#include "analysis/overviews.h"
#include "analysis/parts/joined.h"
#include "cli/analysis_run.h"
#include "cli/shared_flags.h"
#include "cli/summary_findings.h"

namespace kernlane::cli {
namespace {

int run_summary(const Options& options) {
  require_traces(options);
  AnalysisRun run(options, summary_needs(), Clocks::kAsRecorded, Topic::kSummary);
  Document document = lay_out_summary(run.scope(), run.files(), run.take_summary());
  document.push_back(summary_findings(run.supply(), options.question, run.events()));
  run.print(document);
  return 0;
}

}  // namespace

Command declare_summary(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_printing(flags, options);
  add_filters(flags, options.question);
  add_grouping(flags, options.question);
  return [&options] { return run_summary(options); };
}

}  // namespace kernlane::cli
