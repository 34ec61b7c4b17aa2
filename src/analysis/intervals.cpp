#include "analysis/intervals.h"

#include <algorithm>
#include <utility>

namespace kernlane {

std::vector<TimeSpan> IntervalUnion::take_stretches() {
  std::vector<TimeSpan> parts = std::exchange(parts_, {});
  std::ranges::stable_sort(parts, {}, &TimeSpan::start);
  size_t kept = 0;
  for (const TimeSpan part : parts) {
    if (kept > 0 && part.start <= parts[kept - 1].end) {
      parts[kept - 1].include(part);
    } else {
      parts[kept++] = part;
    }
  }
  parts.resize(kept);
  return parts;
}

bool touches(std::span<const TimeSpan> stretches, TimeSpan time) {
  const auto first = std::ranges::lower_bound(stretches, time.start, {}, &TimeSpan::end);
  return first != stretches.end() && first->start <= time.end;
}

}  // namespace kernlane
