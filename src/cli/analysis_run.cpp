#include "cli/analysis_run.h"

#include "analysis/overviews.h"
#include "cli/console.h"
#include "model/build_trace.h"
#include "model/ranks/alignment.h"
#include "model/warnings.h"

namespace kernlane::cli {

namespace {

Trace load(Inputs& inputs, const Needs& needs, Clocks clocks) {
  if (clocks == Clocks::kAsRecorded) return build_trace(inputs.supply(), needs);
  Trace trace = build_trace(inputs.supply(), collective_needs(needs));
  std::ranges::for_each(align_ranks(trace), say);
  return trace;
}

}  // namespace

AnalysisRun::AnalysisRun(const Options& options, const Needs& needs, Clocks clocks)
    : style_(choose_style(options)),
      inputs_(options.traces, warn),
      output_(open_output(options, inputs_)),
      trace_(load(inputs_, Scope::needs_of(options.question, needs), clocks)),
      scope_(trace_, options.question) {
  if (const std::vector<std::string> repeats = find_repeated_sources(trace_); !repeats.empty())
    warn(repeats.front());
  for (const std::string& problem : scope_.unmatched_filters()) warn(problem);
}

void AnalysisRun::print(const ResultTable& table) const {
  render(table, style_, *output_);
  output_->commit();
  if (!is_for_people(style_.format) && table.row_count() == 0) say(table.empty_reason);
  say_remarks(table);
}

void AnalysisRun::print(const Document& document) const {
  render(document, style_, *output_);
  output_->commit();
  for (const ResultTable& table : document) say_remarks(table);
}

void AnalysisRun::say_remarks(const ResultTable& table) const {
  if (is_for_people(style_.format)) return;
  for (const std::string& note : table.notes) say(note);
}

void AnalysisRun::warn_of_losses() const { std::ranges::for_each(warnings_of(trace_), warn); }

}  // namespace kernlane::cli
