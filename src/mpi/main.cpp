#include <algorithm>
#include <cstdlib>
#include <span>
#include <thread>

#include "base/error.h"
#include "base/parallel.h"
#include "cli/program.h"
#include "mpi/crew.h"

namespace kernlane::mpi {
namespace {

// Any other command would run in one process, while the user believed that all had run it.
void check_command(std::span<char*> words) {
  const std::string_view command = words.size() > 1 ? words[1] : "--help";
  if (command == "summary" || command == "report" || command.starts_with('-')) return;
  throw UsageError(
      "kernlane-mpi runs `summary`, and `report breakdown`, `ranks` and `collectives`. Use "
      "kernlane for other commands");
}

int lead(const Channel& channel, int argc, char** argv) {
  set_thread_count(std::clamp<size_t>(std::thread::hardware_concurrency() / channel.size_on_host(),
                                      1, thread_count()));
  Leader leader(channel);
  const int status = cli::run_guarded([&] {
    check_command({argv, static_cast<size_t>(argc)});
    return cli::run_command_line(argc, argv, &leader);
  });
  leader.dismiss(status);
  return status;
}

int serve(const Channel& channel) {
  const int status = cli::run_guarded([&] {
    follow(channel);
    return 0;
  });
  if (status != 0) channel.abort(status);
  return status;
}

}  // namespace
}  // namespace kernlane::mpi

int main(int argc, char** argv) {
  using namespace kernlane::mpi;
  // mpirun gives its processes a terminal even when its own output goes to a file.
  setenv("NO_COLOR", "1", 1);
  const Channel channel(argc, argv);
  return channel.self() == kLeader ? lead(channel, argc, argv) : serve(channel);
}
