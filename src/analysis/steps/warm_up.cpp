#include "analysis/steps/warm_up.h"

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
  size_t count = 0;
  while (count<half&& static_cast<double>(durations[count])> limit) ++count;
  return count;
}

}  // namespace kernlane
