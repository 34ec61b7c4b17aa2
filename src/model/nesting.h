#pragma once

#include <vector>

#include "model/trace.h"

namespace kernlane {

// How the ranges of one kind lie inside each other.
class Nesting {
 public:
  Nesting(const Trace& trace, RangeKind kind);

  // By thread and start, each before those inside it.
  std::span<const RangeId> order() const { return order_; }
  // Its time less that of the ranges directly inside it. In a trace that was cut to a window, only
  // the time in the window, since what ran inside it at other times is not known.
  Nanos self_time(RangeId range) const { return self_times_[range]; }

 private:
  std::vector<RangeId> order_;
  Column<RangeId, Nanos> self_times_;
};

}  // namespace kernlane
