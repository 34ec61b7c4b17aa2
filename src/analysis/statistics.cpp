#include "analysis/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/time.h"
#include "base/vectorised.h"

namespace kernlane {
namespace {

constexpr size_t kBucketBits = 12;
constexpr size_t kFewValues = size_t{4} << kBucketBits;

struct Extent {
  int64_t min;
  int64_t max;
  uint64_t wrapped_total;
};

KERNLANE_VECTORISED Extent extent_of(std::span<const int64_t> values) {
  Extent extent{values[0], values[0], 0};
  for (const int64_t value : values) {
    extent = {std::min(extent.min, value), std::max(extent.max, value),
              extent.wrapped_total + static_cast<uint64_t>(value)};
  }
  return extent;
}

// Narrows many values down to those in the histogram buckets that hold the ranks `low` and `high`.
// Returns them, moved to the front, and lowers the ranks to match. Selecting among millions costs
// several times more than this, since each comparison is a coin toss for the processor.
std::span<int64_t> narrow(std::span<int64_t> values, int64_t min, int64_t max, size_t& low,
                          size_t& high) {
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(max - min)) - kBucketBits));
  const auto bucket_of = [=](int64_t value) { return static_cast<size_t>((value - min) >> shift); };
  std::vector<size_t> counts(size_t{1} << kBucketBits);
  for (const int64_t value : values) ++counts[bucket_of(value)];

  size_t first = 0;
  for (; low >= counts[first]; ++first) {
    low -= counts[first];
    high -= counts[first];
  }
  size_t last = first;
  for (size_t seen = counts[first]; high >= seen; seen += counts[last]) ++last;

  size_t kept = 0;
  for (const int64_t value : values) {
    values[kept] = value;
    kept += bucket_of(value) - first <= last - first ? 1U : 0U;
  }
  return values.first(kept);
}

double median_of(std::span<int64_t> values, int64_t min, int64_t max) {
  size_t low = (values.size() - 1) / 2;
  size_t high = values.size() / 2;
  for (size_t before = SIZE_MAX;
       values.size() > kFewValues && values.size() < before && min != max;) {
    before = values.size();
    values = narrow(values, min, max, low, high);
    const Extent extent = extent_of(values);
    min = extent.min;
    max = extent.max;
  }
  if (min == max) return static_cast<double>(min);
  std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(high));
  const int64_t lower = low == high ? values[high] : std::ranges::max(values.first(high));
  return (static_cast<double>(lower) + static_cast<double>(values[high])) / 2;
}

}  // namespace

double percentile_of(std::span<int64_t> values, size_t percent) {
  const size_t hundredths = (values.size() - 1) * percent;
  const std::span<int64_t> upper = values.subspan(hundredths / 100);
  std::ranges::nth_element(values, upper.begin());
  const auto below = static_cast<double>(upper.front());
  if (hundredths % 100 == 0) return below;
  const auto above = static_cast<double>(std::ranges::min(upper.subspan(1)));
  return below + ((above - below) * static_cast<double>(hundredths % 100) / 100);
}

Statistics statistics_of(std::span<int64_t> values) {
  if (values.empty()) return {};
  const auto [min, max, wrapped_total] = extent_of(values);
  const bool may_overflow = max > INT64_MAX / std::ssize(values);
  const int64_t total =
      may_overflow ? std::accumulate(values.begin(), values.end(), int64_t{0}, saturating_add)
                   : static_cast<int64_t>(wrapped_total);
  const auto count = static_cast<double>(values.size());
  const double mean = static_cast<double>(total) / count;
  // A reduction, unlike a loop, may add in several lanes at once.
  const double squares =
      std::transform_reduce(values.begin(), values.end(), 0.0, std::plus<>(), [=](int64_t value) {
        const double distance = static_cast<double>(value) - mean;
        return distance * distance;
      });
  const double stddev = values.size() > 1 ? std::sqrt(squares / (count - 1)) : 0;
  return {std::ssize(values), total, min, max, mean, median_of(values, min, max), stddev};
}

}  // namespace kernlane
