#pragma once

#include "nvprof/flags.h"

namespace kernlane::cli {

// --query-metrics and --query-events. Returns the exit status.
int print_available(const nvprof::Flags& flags);

}  // namespace kernlane::cli
