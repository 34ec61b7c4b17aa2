#include <fmt/core.h>

#include <csignal>

#include "analysis/overviews.h"
#include "base/units.h"
#include "cli/console.h"
#include "model/build_trace.h"
#include "record/launcher/program.h"
#include "record/launcher/session.h"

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
  StreamOutput output(STDERR_FILENO);
  output.write("\n");
  render(summarize(scope, inputs.files()), choose_style({}, STDERR_FILENO), output);
}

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

}  // namespace

int run_record(const Options& options) {
  int status = 0;
  try {
    const record::Outcome outcome =
        record::run_session(options.recording, [](const std::string& text) { say(text); });
    status = outcome.exit_status;
    // The program has run, so nothing that follows may replace its status.
    try {
      report_outcome(outcome, options.summary);
    } catch (const std::exception& error) {
      say(error.what());
    } catch (const PipeClosed&) {
      return status;
    }
    // A shell stops its loop or script only if the command died of the signal.
    if (outcome.was_interrupted && std::signal(SIGINT, SIG_DFL) != SIG_ERR) std::raise(SIGINT);
  } catch (const record::CannotRun& error) {
    say(error.what());
    status = error.status;
  }
  return status;
}

}  // namespace kernlane::cli
