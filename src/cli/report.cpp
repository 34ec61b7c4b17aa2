#include <fmt/core.h>

#include "analysis/reports.h"
#include "base/error.h"
#include "cli/analysis_run.h"
#include "cli/console.h"

namespace kernlane::cli {
namespace {

int list_reports(const Options& options) {
  ResultTable table;
  table.add_fields({{"name", "Report"}, {"description", "What it shows", Unit::kProse}});
  for (const Report& report : all_reports()) table.add_cells({report.name, report.description});
  print_table(table, options);
  return 0;
}

// An option that a report cannot honour is named and dropped, never ignored in silence.
Question fit_question(Question question, const Report& report) {
  const auto drop = [&](auto& value, bool is_set, bool applies, std::string_view option) {
    if (!is_set || applies) return;
    warn(fmt::format("{} does not apply to the {} report", option, report.name));
    value = {};
  };
  const auto filters = [&](Aspect aspect) { return (report.filters & aspect) != 0; };
  const auto groups = [&](Aspect aspect) { return (report.groupings & aspect) != 0; };
  Filter& filter = question.filter;
  drop(filter.window, !filter.window.is_whole(), filters(kOfTime), "--from or --to");
  drop(filter.range, filter.range.has_value(), filters(kOfTime), "--range");
  drop(filter.devices, !filter.devices.empty(), filters(kOfDevice), "--device");
  drop(filter.streams, !filter.streams.empty(), filters(kOfStream), "--stream");
  drop(filter.processes, !filter.processes.empty(), filters(kOfProcess), "--process");
  drop(filter.name, filter.name.has_value(), filters(kOfName), "--name");
  GroupBy& by = question.by;
  drop(by.process, by.process, groups(kOfProcess), "--by process");
  drop(by.thread, by.thread, groups(kOfThread), "--by thread");
  drop(by.device, by.device, groups(kOfDevice), "--by device");
  drop(by.stream, by.stream, groups(kOfStream), "--by stream");
  drop(by.shape, by.shape, groups(kOfShape), "--by shape");
  return question;
}

}  // namespace

int run_report(const Options& options) {
  if (options.report.empty()) return list_reports(options);
  const Report* report = find_report(options.report);
  if (report == nullptr) {
    throw UsageError(
        fmt::format("there is no report named '{}'. `kernlane report` lists them", options.report));
  }
  if (options.traces.empty()) throw UsageError("give at least one TRACE after the report's name");

  Options fitted = options;
  fitted.question = fit_question(options.question, *report);
  const AnalysisRun run(fitted, report->needs);
  if (report->make != losses_report) run.warn_of_losses();
  run.print(make_report(*report, run.scope()));
  return 0;
}

}  // namespace kernlane::cli
