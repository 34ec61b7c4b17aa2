#pragma once

#include <cstdint>
#include <span>

namespace kernlane {

struct Statistics {
  int64_t count = 0;
  int64_t total = 0;
  int64_t min = 0;
  int64_t max = 0;
  double mean = 0;
  double median = 0;  // Of an even count, the mean of the middle two.
  double stddev = 0;  // Divides by count - 1.
};

// Exact, for values that are not negative. Overwrites them.
Statistics statistics_of(std::span<int64_t> values);
// Between two values it interpolates, as the median does. Reorders them; there must be some.
double percentile_of(std::span<int64_t> values, size_t percent);

}  // namespace kernlane
