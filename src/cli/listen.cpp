#include "base/parse.h"
#include "cli/console.h"
#include "cli/outcome.h"
#include "cli/shared_flags.h"
#include "record/launcher/listening.h"

namespace kernlane::cli {
namespace {

int run_listen(const Options& options) {
  const record::Outcome outcome =
      record::run_listening(options.recording, [](const std::string& text) { say(text); });
  report_outcome(outcome, options.summary);
  return outcome.exit_status;
}

}  // namespace

Command declare_listen(CommandFlags& flags, Options& options) {
  record::Request& request = options.recording;
  add_output(flags, request.output, request.force,
             "The trace; %p, %h and %q{VAR} are expanded (default: kernlane-N.klt)");
  add_counter_choice(flags, request.armnn);
  flags.option("--duration", "TIME", "Stop after this long; the programs run on",
               [&](const std::string& text) { request.duration = parse_time("--duration", text); });
  flags.option(
      "--clients", "N", "Stop when this many runtimes have come and gone",
      [&](const std::string& text) { request.client_limit = parse_number("--clients", text, 1); });
  flags.flag("--any-user", request.admits_any_user, "Record other users' programs too");
  add_summary_choice(flags, options);
  return [&options] { return run_listen(options); };
}

}  // namespace kernlane::cli
