#include "cli/program.h"

int main(int argc, char** argv) {
  using namespace kernlane::cli;
  return run_guarded([&] { return run_command_line(argc, argv, nullptr); });
}
