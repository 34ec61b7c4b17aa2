#include <csignal>

#include "cli/console.h"
#include "cli/outcome.h"
#include "record/launcher/program.h"

namespace kernlane::cli {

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
