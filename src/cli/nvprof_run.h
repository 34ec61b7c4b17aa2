#pragma once

#include "nvprof/flags.h"

namespace kernlane::cli {

// Records the program, then exports and prints as the flags ask. Returns the exit status. Throws
// only before the program has started.
int profile_program(const nvprof::Flags& flags);

}  // namespace kernlane::cli
