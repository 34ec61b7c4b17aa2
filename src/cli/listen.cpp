#include "cli/console.h"
#include "cli/outcome.h"
#include "record/launcher/listening.h"

namespace kernlane::cli {

int run_listen(const Options& options) {
  const record::Outcome outcome =
      record::run_listening(options.recording, [](const std::string& text) { say(text); });
  report_outcome(outcome, options.summary);
  return outcome.exit_status;
}

}  // namespace kernlane::cli
