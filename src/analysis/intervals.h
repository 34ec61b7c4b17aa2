#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace kernlane {

// The union of intervals that are added in any order.
class IntervalUnion {
 public:
  void add(TimeSpan interval) { parts_.push_back(interval); }

  // In order, none touching. Leaves the union empty.
  std::vector<TimeSpan> take_stretches();

 private:
  std::vector<TimeSpan> parts_;
};

// Whether any of the stretches, as take_stretches() gives them, shares an instant with `time`.
bool touches(std::span<const TimeSpan> stretches, TimeSpan time);

}  // namespace kernlane
