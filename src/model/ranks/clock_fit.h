#pragma once

#include <optional>

#include "model/ranks/lanes.h"

namespace kernlane {

struct ClockFit {
  Nanos offset = 0;  // How far the other lane's clock is ahead.
  Nanos error = 0;
  size_t matches = 0;
};

// The ranks of a collective start when they please and end together. This finds the offset at
// which the ends of two lanes agree, also if either lacks some kernels. Nothing if they agree no
// better than those of unrelated runs might.
std::optional<ClockFit> fit_clock(const Lane& base, const Lane& other);

}  // namespace kernlane
