#include "analysis/counter_directory.h"
#include "cli/analysis_run.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int run_counters(const Options& options) {
  require_traces(options);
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

}  // namespace

Command declare_counters(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_printing(flags, options);
  flags.option("--table", "PART", "Only devices, sets, categories or counters (the default in CSV)",
               [&](const std::string& text) {
                 using enum DirectoryPart;
                 options.directory_part = parse_choice<DirectoryPart>("--table", text,
                                                                      {{"devices", kDevices},
                                                                       {"sets", kSets},
                                                                       {"categories", kCategories},
                                                                       {"counters", kCounters}});
               });
  add_process_and_name(flags, options.question.filter);
  return [&options] { return run_counters(options); };
}

}  // namespace kernlane::cli
