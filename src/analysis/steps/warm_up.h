#pragma once

#include <span>

#include "base/time.h"

namespace kernlane {

// How many of the first steps are clearly slower than the later half. Never more than half.
size_t count_warm_up(std::span<const Nanos> durations);

}  // namespace kernlane
