#pragma once

#include <ctime>

#include "base/time.h"

namespace kernlane::record {

Nanos read_clock(clockid_t clock);
// The clock of CUPTI's records: real time, or the raw monotonic clock under WSL.
clockid_t trace_clock();

}  // namespace kernlane::record
