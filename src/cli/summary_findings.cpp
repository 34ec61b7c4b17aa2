#include "cli/summary_findings.h"

#include "analysis/diagnose/diagnosis.h"
#include "model/build_trace.h"
#include "model/ranks/alignment.h"

namespace kernlane::cli {

ResultTable summary_findings(const RecordSupply& supply, const Question& question, int64_t events) {
  constexpr int64_t kMostEvents = 200'000;
  if (events > kMostEvents) {
    ResultTable table = top_findings({});
    table.is_shown_empty = true;
    table.empty_reason = "For a trace this large, run `kernlane diagnose`.";
    return table;
  }
  // A replay needs all the work that ran, and not a choice of it.
  const Filter& filter = question.filter;
  if (filter.name || !filter.devices.empty() || !filter.streams.empty()) return top_findings({});
  const Question whole{.filter = filter, .mangled = question.mangled};
  Trace trace = build_trace(supply, Scope::needs_of(whole, diagnosis_needs()));
  align_ranks(trace);
  return top_findings(diagnose(Scope(trace, whole)));
}

}  // namespace kernlane::cli
