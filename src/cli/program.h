#pragma once

#include <functional>

namespace kernlane::cli {

class Crew;

// Sets up signals, runs `work`, and turns what it throws into a message and an exit status.
int run_guarded(const std::function<int()>& work);

// Does what the command line asks, with the crew if there is one.
int run_command_line(int argc, char** argv, Crew* crew);

}  // namespace kernlane::cli
