#include "cli/program.h"

#include <csignal>
#include <exception>
#include <new>
#include <string>

#include "base/error.h"
#include "base/temporary.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace kernlane::cli {
namespace {

enum ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

}  // namespace

int run_guarded(const std::function<int()>& work) {
  // A failed write must come back as an error, so that unfinished files are cleared away.
  // An empty handler, unlike ignoring, is not passed on to a recorded program.
  for (const int signal_number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal_number, [](int /*unused*/) {}) == SIG_IGN)
      std::signal(signal_number, SIG_IGN);
  }
  remove_temporaries_on_signals();
  try {
    return work();
  } catch (const PipeClosed&) {
    return kSuccess;
  } catch (const UsageError& error) {
    say(std::string(error.what()) + ". See --help.");
    return kWrongUsage;
  } catch (const std::bad_alloc&) {
    say("out of memory. Cut a window with `kernlane convert --from --to`, or use a machine with "
        "more.");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return kFailure;
}

int run_command_line(int argc, char** argv, Crew* crew) {
  Options options{.crew = crew};
  const Command command = parse_arguments(argc, argv, options);
  return command ? command() : kSuccess;
}

}  // namespace kernlane::cli
