#include <fmt/core.h>

#include <filesystem>

#include "analysis/finish_report.h"
#include "analysis/parts/joined.h"
#include "analysis/reports.h"
#include "base/error.h"
#include "cli/analysis_run.h"
#include "cli/console.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int list_reports(const Options& options) {
  ResultTable table;
  table.add_fields({{"name", "Report"}, {"description", "What it shows", Unit::kProse}});
  for (const Report& report : all_reports()) table.add_cells({report.name, report.description});
  print_table(table, options);
  return 0;
}

int run_report(const Options& options) {
  if (options.report.empty()) return list_reports(options);
  const Report* report = find_report(options.report);
  if (report == nullptr) {
    if (std::error_code missing; std::filesystem::exists(options.report, missing)) {
      throw UsageError(
          fmt::format("give a report's name before '{}', such as gpu. `kernlane report` lists them",
                      options.report));
    }
    throw UsageError(
        fmt::format("there is no report named '{}'. `kernlane report` lists them", options.report));
  }
  if (options.traces.empty()) throw UsageError("give at least one TRACE after the report's name");

  Options fitted = options;
  fitted.question = fit_question(options.question, *report, [&](std::string_view option) {
    warn(fmt::format("{} does not apply to the {} report", option, report->name));
  });
  const std::optional<Topic> topic = topic_of_report(report->name);
  if (options.crew != nullptr && !topic)
    warn(fmt::format("the {} report is made by the first process alone", report->name));
  const AnalysisRun run(fitted, report->needs, report->clocks, topic);
  if (report->make != losses_report) run.warn_of_losses();
  run.print(run.joined() != nullptr
                ? finish_report(*report, run.scope(), run.joined()->take_report(run.scope()))
                : make_report(*report, run.scope()));
  return 0;
}

}  // namespace

Command declare_report(CommandFlags& flags, Options& options) {
  flags.positional("NAME", options.report, "The report");
  add_traces(flags, options);
  add_printing(flags, options);
  add_filters(flags, options.question);
  add_grouping(flags, options.question);
  add_step(flags, options.question);
  flags.repeated("--source-dir", "FOLDER", "Look for source files here too, for `report source`",
                 [&](const std::string& path) { options.question.source_folders.push_back(path); });
  flags.footer("`kernlane report network` also takes --format dot, for Graphviz.");
  return [&options] { return run_report(options); };
}

}  // namespace kernlane::cli
