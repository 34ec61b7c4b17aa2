#include "analysis/reports.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "analysis/finish_report.h"

namespace kernlane {

std::span<const Report> all_reports() {
  static const std::vector<Report> reports = [] {
    std::vector<Report> all;
    for (const auto family :
         {timeline_reports, cause_reports, rank_reports, metric_reports, source_reports})
      std::ranges::move(family(), std::back_inserter(all));
    return all;
  }();
  return reports;
}

const Report* find_report(std::string_view name) {
  const auto reports = all_reports();
  const auto found = std::ranges::find(reports, name, &Report::name);
  return found == reports.end() ? nullptr : &*found;
}

Question fit_question(Question question, const Report& report, const Unheeded& unheeded) {
  const auto drop = [&](auto& value, bool is_set, bool applies, std::string_view option) {
    if (!is_set || applies) return;
    unheeded(option);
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
  drop(by.instance, by.instance, groups(kOfInstance), "--by instance");
  drop(by.instruction, by.instruction, groups(kOfInstruction), "--by instruction");
  drop(question.source_folders, !question.source_folders.empty(), filters(kOfSourceText),
       "--source-dir");
  drop(question.step, question.step.has_value(), filters(kOfSteps), "--step");
  return question;
}

const std::map<std::string, bool GroupBy::*>& grouping_keys() {
  static const std::map<std::string, bool GroupBy::*> keys = {
      {"process", &GroupBy::process},
      {"thread", &GroupBy::thread},
      {"device", &GroupBy::device},
      {"stream", &GroupBy::stream},
      {"shape", &GroupBy::shape},
      {"instance", &GroupBy::instance},
      {"instruction", &GroupBy::instruction}};
  return keys;
}

ResultTable make_report(const Report& report, const Scope& scope) {
  return finish_report(report, scope, report.make(scope));
}

ResultTable finish_report(const Report& report, const Scope& scope, ResultTable table) {
  if (scope.question.top) table.limit_rows(*scope.question.top);
  if (scope.is_filtered() && report.filters != 0) {
    table.empty_reason = "No rows match the filters.";
  } else if (!scope.trace.losses.all().empty() && report.filters != 0) {
    table.empty_reason += " See its losses.";
  }
  return table;
}

}  // namespace kernlane
