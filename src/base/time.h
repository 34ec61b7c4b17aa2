#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace kernlane {

using Nanos = int64_t;

inline constexpr Nanos kEarliest = std::numeric_limits<Nanos>::min();
inline constexpr Nanos kLatest = std::numeric_limits<Nanos>::max();

// Sums of values from a damaged file can overflow; they stick at the limit instead.
constexpr int64_t saturating_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return b < 0 ? kEarliest : kLatest;
  return sum;
}

// A stretch of time. The default one is empty, and grows by include().
struct TimeSpan {
  Nanos start = kLatest;
  Nanos end = kEarliest;

  static constexpr TimeSpan all() { return {kEarliest, kLatest}; }

  constexpr bool empty() const { return end < start; }
  constexpr Nanos duration() const { return empty() ? 0 : end - start; }

  constexpr void include(TimeSpan other) {
    if (other.empty()) return;
    start = std::min(start, other.start);
    end = std::max(end, other.end);
  }

  constexpr TimeSpan shifted(Nanos offset) const {
    return empty() ? *this : TimeSpan{saturating_add(start, offset), saturating_add(end, offset)};
  }

  constexpr TimeSpan clipped_to(TimeSpan other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }

  // Whether a record falls in this span, taken as the window [start, end): it starts inside, or
  // started earlier and is still running.
  constexpr bool admits(TimeSpan record) const {
    return record.start < end && (record.start >= start || record.end > start);
  }

  constexpr bool operator==(const TimeSpan&) const = default;
};

}  // namespace kernlane
