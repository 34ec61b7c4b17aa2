#include "cli/analysis_run.h"

#include "analysis/overviews.h"
#include "analysis/parts/joined.h"
#include "cli/console.h"
#include "cli/crew.h"
#include "cli/packing.h"
#include "model/build_trace.h"
#include "model/loss_kinds.h"
#include "model/ranks/alignment.h"
#include "model/warnings.h"

namespace kernlane::cli {

namespace {

Trace load(Inputs& inputs, const Needs& needs, Clocks clocks, PackedEvents* packed) {
  if (clocks == Clocks::kAsRecorded) return build_trace(inputs.supply(), needs, packed);
  Trace trace = build_trace(inputs.supply(), collective_needs(needs));
  std::ranges::for_each(align_ranks(trace), say);
  return trace;
}

std::unique_ptr<Joined> read_one_by_one(Inputs& inputs, Topic topic, const Options& options) {
  return Joined::gather(topic, options.question, [&](const Order& order, Joined& joined) {
    std::vector<FileVerdict> verdicts;
    const auto take = [&](FileResult result) {
      if (result.verdict.kind == FileVerdict::Kind::kRead) joined.add(std::move(result.part));
      verdicts.push_back(std::move(result.verdict));
    };
    if (options.crew != nullptr) {
      options.crew->share(inputs, order, take);
    } else {
      for (size_t file = 0; file < inputs.file_count(); ++file)
        take(work_on_file(inputs, file, order));
    }
    joined.trace.losses.add(loss::kUnreadableFile, inputs.accept(verdicts));
  });
}

Trace& trace_of(Joined* joined, Trace& loaded) {
  return joined != nullptr ? joined->trace : loaded;
}

}  // namespace

AnalysisRun::AnalysisRun(const Options& options, const Needs& needs, Clocks clocks)
    : AnalysisRun(options, needs, clocks, std::nullopt) {}

AnalysisRun::AnalysisRun(const Options& options, const Needs& needs, Clocks clocks,
                         std::optional<Topic> topic)
    : style_(choose_style(options)),
      inputs_(options.traces, warn),
      output_(open_output(options, inputs_)),
      joined_(topic && inputs_.file_count() > 1 ? read_one_by_one(inputs_, *topic, options)
                                                : nullptr),
      packed_(allow_packing(topic, options.question)),
      loaded_(joined_
                  ? Trace{}
                  : load(inputs_, Scope::needs_of(options.question, needs), clocks, packed_.get())),
      scope_(trace_of(joined_.get(), loaded_), options.question) {
  if (const std::vector<std::string> repeats = find_repeated_sources(scope_.trace);
      !repeats.empty())
    warn(repeats.front());
  std::ranges::for_each(joined_ ? joined_->unmatched_filters() : scope_.unmatched_filters(), warn);
}

AnalysisRun::~AnalysisRun() = default;

SummaryContent AnalysisRun::take_summary() {
  return joined_ ? joined_->take_summary(scope_)
                 : find_summary_content(scope_, loaded_, packed_.get());
}

int64_t AnalysisRun::events() const {
  return joined_ ? joined_->events() : count_events(loaded_, packed_.get());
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

void AnalysisRun::write(std::string_view text) const {
  output_->write(text);
  output_->commit();
}

void AnalysisRun::say_remarks(const ResultTable& table) const {
  if (is_for_people(style_.format)) return;
  for (const std::string& note : table.notes) say(note);
}

void AnalysisRun::warn_of_losses() const { std::ranges::for_each(warnings_of(scope_.trace), warn); }

}  // namespace kernlane::cli
