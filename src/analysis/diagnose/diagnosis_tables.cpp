#include <fmt/core.h>

#include "analysis/diagnose/rules.h"
#include "base/units.h"

namespace kernlane {
namespace {

using causal::duration_text;

constexpr std::string_view kEstimates =
    "Gains are estimates, each from a replay of the trace with that one change. They overlap, so "
    "they don't add up.";

double percent_of_span(const Diagnosis& diagnosis, const Finding& finding) {
  return 100 * static_cast<double>(finding.gain) /
         static_cast<double>(std::max<Nanos>(diagnosis.span, 1));
}

std::string describe_gain(const Diagnosis& diagnosis, const Finding& finding) {
  std::string text = fmt::format("about {}, or {} of {}", duration_text(finding.gain),
                                 causal::percent_text(finding.gain, diagnosis.span),
                                 duration_text(diagnosis.span));
  // Beside a long start-up, every gain looks small.
  if (finding.gain <= diagnosis.working && diagnosis.working < diagnosis.span / 2)
    text += fmt::format(" ({} of the {} in which the GPU is in use)",
                        causal::percent_text(finding.gain, diagnosis.working),
                        duration_text(diagnosis.working));
  return text;
}

std::span<const Finding> first_of(const Diagnosis& diagnosis, size_t most) {
  return std::span(diagnosis.findings).first(std::min(most, diagnosis.findings.size()));
}

std::span<const Finding> chosen_of(const Scope& scope, const Diagnosis& diagnosis) {
  return first_of(diagnosis, scope.question.top.value_or(SIZE_MAX));
}

ResultTable findings_table(const Diagnosis& diagnosis) {
  ResultTable table;
  table.key = "findings";
  table.title = "What to fix first";
  table.empty_reason = diagnosis.verdict;
  table.is_shown_empty = true;
  return table;
}

void add_notes(ResultTable& table, const Diagnosis& diagnosis) {
  if (!diagnosis.findings.empty()) table.notes.emplace_back(kEstimates);
  for (const std::string& note : diagnosis.notes) {
    // A table without rows shows only its reason.
    if (table.row_count() == 0) {
      table.empty_reason += " " + note;
    } else {
      table.notes.push_back(note);
    }
  }
}

}  // namespace

ResultTable diagnosis_table(const Scope& scope, const Diagnosis& diagnosis) {
  ResultTable table = findings_table(diagnosis);
  table.add_fields({{"rank", "", Unit::kCount},
                    {"kind"},
                    {"title"},
                    {"gain_ns", "", Unit::kNanos},
                    {"percent", "", Unit::kPercent},
                    {"start_ns", "", Unit::kInstant},
                    {"end_ns", "", Unit::kInstant},
                    {"evidence"},
                    {"remedy"}});
  for (const Doubt& doubt : diagnosis.doubts) {
    table.add_cells({{},
                     std::string_view("doubt"),
                     table.keep(doubt.title),
                     {},
                     {},
                     {},
                     {},
                     table.keep(doubt.evidence),
                     table.keep(doubt.remedy)});
  }
  int64_t rank = 0;
  for (const Finding& finding : chosen_of(scope, diagnosis)) {
    table.add_cells({++rank, finding.kind, table.keep(finding.title), finding.gain,
                     percent_of_span(diagnosis, finding), scope.instant(finding.place.start),
                     scope.instant(finding.place.end), table.keep(finding.evidence),
                     table.keep(finding.remedy)});
  }
  add_notes(table, diagnosis);
  return table;
}

Document diagnosis_document(const Scope& scope, const Diagnosis& diagnosis) {
  ResultTable doubts;
  doubts.key = "doubts";
  doubts.title = "Doubts about the trace";
  doubts.is_warning = true;
  doubts.layout = ResultTable::Layout::kCards;
  doubts.add_fields({{"doubt", "Doubt", Unit::kProse}});
  for (const Doubt& doubt : diagnosis.doubts) {
    doubts.add_cells({doubts.keep(fmt::format("{}. {}{}{}", doubt.title, doubt.evidence,
                                              doubt.remedy.empty() ? "" : " ", doubt.remedy))});
  }

  ResultTable cards = findings_table(diagnosis);
  cards.layout = ResultTable::Layout::kCards;
  cards.add_fields({{"title", "Finding", Unit::kProse},
                    {"gain", "Gain"},
                    {"place", "Worst at"},
                    {"evidence", "Evidence", Unit::kProse},
                    {"remedy", "Remedy", Unit::kProse}});
  int64_t rank = 0;
  for (const Finding& finding : chosen_of(scope, diagnosis)) {
    cards.add_cells({cards.keep(fmt::format("{}. {}", ++rank, finding.title)),
                     cards.keep(describe_gain(diagnosis, finding)),
                     cards.keep(fmt::format(
                         "{}, for {}", format_instant(finding.place.start - scope.trace.span.start),
                         duration_text(finding.place.duration()))),
                     cards.keep(finding.evidence), cards.keep(finding.remedy)});
  }
  add_notes(cards, diagnosis);
  return {std::move(doubts), std::move(cards)};
}

ResultTable top_findings(const Diagnosis& diagnosis) {
  constexpr size_t kRows = 3;
  ResultTable table = findings_table(diagnosis);
  table.is_shown_empty = false;
  table.add_fields({{"rank", "", Unit::kCount, Priority::kDataOnly},
                    {"kind", "", Unit::kText, Priority::kDataOnly},
                    {"gain_ns", "Est. gain", Unit::kNanos},
                    {"percent", "Of span", Unit::kPercent},
                    {"title", "Finding", Unit::kProse}});
  int64_t rank = 0;
  for (const Finding& finding : first_of(diagnosis, kRows))
    table.add_cells({++rank, finding.kind, finding.gain, percent_of_span(diagnosis, finding),
                     table.keep(finding.title)});
  if (rank == 0) return table;
  table.notes.push_back(
      fmt::format("`kernlane diagnose` gives the evidence and remedies{}.",
                  diagnosis.doubts.empty() ? "" : ", and its doubts about this trace"));
  return table;
}

}  // namespace kernlane
