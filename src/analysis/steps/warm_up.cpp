#include "analysis/steps/warm_up.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/statistics.h"

namespace kernlane {

size_t count_warm_up(std::span<const Nanos> durations) {
  const size_t half = durations.size() / 2;
  if (half == 0) return 0;
  const std::span later = durations.subspan(half);
  std::vector<Nanos> values(later.begin(), later.end());
  const double usual = percentile_of(values, 50);
  for (Nanos& value : values) value = std::abs(value - static_cast<Nanos>(usual));
  // Four standard deviations, judged by the median deviation, which one slow step cannot move.
  constexpr double kDeviations = 4 * 1.4826;
  // Few steps say little about their spread, so they must differ by more.
  const double least_share = later.size() < 3 ? 0.25 : 0.1;
  const double limit =
      usual + std::max(kDeviations * percentile_of(values, 50), least_share * usual);
  const auto is_slow = [&](Nanos duration) { return static_cast<double>(duration) > limit; };
  const std::span earlier = durations.first(half);
  return static_cast<size_t>(std::ranges::find_if_not(earlier, is_slow) - earlier.begin());
}

}  // namespace kernlane
