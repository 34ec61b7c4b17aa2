#include "cli/outcome.h"

#include <fmt/core.h>

#include "analysis/overviews.h"
#include "analysis/parts/part.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/summary_findings.h"
#include "model/build_trace.h"

namespace kernlane::cli {
namespace {

// A job that has ended must not be kept waiting. These are what two cores summarise in a third of a
// second, and a marker, which must be paired, costs as much as twelve other rows.
bool is_quick_to_summarize(const record::Outcome& outcome) {
  return outcome.rows + (12 * outcome.marker_rows) <= 8'000'000;
}

void print_summary(const std::string& path) {
  Inputs inputs({&path, 1}, warn);
  Trace trace = build_trace(inputs.supply(), summary_needs());
  trace.notes.clear();  // They were said as they came.
  const Scope scope(trace, {});
  Document document = summarize(scope, inputs.files());
  document.push_back(summary_findings(inputs.supply(), {}, count_events(trace)));
  StreamOutput output(STDERR_FILENO);
  output.write("\n");
  render(document, choose_style({}, STDERR_FILENO), output);
}

}  // namespace

void report_outcome(const record::Outcome& outcome, Options::Summary when) {
  if (!outcome.is_readable || when == Options::Summary::kNever) return;
  if (when == Options::Summary::kAlways || is_quick_to_summarize(outcome)) {
    say("wrote " + outcome.path);
    print_summary(outcome.path);
  } else {
    say(fmt::format("wrote {0}, with {1}. For its summary and losses, run `kernlane summary {0}`",
                    outcome.path, count_of(outcome.rows, "record")));
  }
}

}  // namespace kernlane::cli
