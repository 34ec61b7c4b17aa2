#pragma once

#include <algorithm>

#include "base/durations.h"
#include "record/launcher/clocks.h"

namespace kernlane::record {

// With the library's own 100 ms for CUPTI, a kill loses well under a second.
inline constexpr Nanos kFlushPeriod = 250 * kMillisecond;

class Timer {
 public:
  explicit Timer(Nanos period)
      : period_(period), due_(saturating_add(read_clock(CLOCK_MONOTONIC), period)) {}

  bool is_due() const { return read_clock(CLOCK_MONOTONIC) >= due_; }
  // Starts again if it is due.
  bool rings() {
    if (!is_due()) return false;
    *this = Timer(period_);
    return true;
  }
  // A timeout for poll().
  int milliseconds_left() const {
    const Nanos left = due_ - read_clock(CLOCK_MONOTONIC);
    return left <= 0 ? 0 : static_cast<int>(std::min<Nanos>((left / kMillisecond) + 1, INT32_MAX));
  }

 private:
  Nanos period_;
  Nanos due_;
};

}  // namespace kernlane::record
