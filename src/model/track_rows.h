#pragma once

#include <span>

#include "model/tracks.h"

namespace kernlane {

// Gives each slice a row in which it nests at most `most_depth` deep, and returns the number of
// rows. Of two that cross, the one with the higher level keeps the first row, or else the earlier.
// The slices are in a Track's order. It takes O(n log n).
uint32_t assign_rows(std::span<Slice> slices, size_t most_depth);

}  // namespace kernlane
