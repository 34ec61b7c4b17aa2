#include "analysis/counter_directory.h"
#include "cli/analysis_run.h"

namespace kernlane::cli {

int run_counters(const Options& options) {
  const AnalysisRun run(options, {});
  run.warn_of_losses();
  const Format format = run.format();
  // A CSV file is one table.
  if (options.directory_part || format == Format::kCsv) {
    run.print(
        directory_table(run.scope(), options.directory_part.value_or(DirectoryPart::kCounters)));
  } else {
    run.print(describe_directory(run.scope(), format != Format::kJson));
  }
  return 0;
}

}  // namespace kernlane::cli
