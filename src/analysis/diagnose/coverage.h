#pragma once

#include <vector>

#include "analysis/intervals.h"

namespace kernlane::causal {

// A union of intervals that can say how much of any time it covers.
class Coverage {
 public:
  Coverage() = default;
  explicit Coverage(IntervalUnion intervals) : stretches_(intervals.take_stretches()) {
    sums_.reserve(stretches_.size());
    Nanos sum = 0;
    for (const TimeSpan stretch : stretches_) sums_.push_back(sum += stretch.duration());
  }

  Nanos within(TimeSpan time) const {
    return time.empty() ? 0 : before(time.end) - before(time.start);
  }

 private:
  Nanos before(Nanos time) const {
    const auto begun = static_cast<size_t>(
        std::ranges::lower_bound(stretches_, time, {}, &TimeSpan::start) - stretches_.begin());
    if (begun == 0) return 0;
    return sums_[begun - 1] - TimeSpan{time, stretches_[begun - 1].end}.duration();
  }

  std::vector<TimeSpan> stretches_;
  std::vector<Nanos> sums_;  // Up to the end of each stretch.
};

}  // namespace kernlane::causal
