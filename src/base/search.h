#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace kernlane {

// How many rows are `before`, found in steps that grow with the distance from `guess`, which is at
// most the number of rows. It beats a binary search when each answer is close to the last.
template <class Row, class Before>
size_t partition_near(std::span<const Row> rows, size_t guess, const Before& before) {
  size_t low = guess;
  size_t high = guess;
  for (size_t step = 1; low > 0 && !before(rows[low - 1]); step *= 2) {
    high = low;
    low -= std::min(low, step);
  }
  for (size_t step = 1; high < rows.size() && before(rows[high]); step *= 2) {
    low = high;
    high += std::min(rows.size() - high, step);
  }
  return static_cast<size_t>(std::partition_point(rows.data() + low, rows.data() + high, before) -
                             rows.data());
}

}  // namespace kernlane
