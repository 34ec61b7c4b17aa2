#include "base/progress.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  using namespace kernlane::cli;
  kernlane::start_showing_progress();
  const int status = run_guarded([&] { return run_command_line(argc, argv, nullptr); });
  kernlane::stop_showing_progress();
  return status;
}
