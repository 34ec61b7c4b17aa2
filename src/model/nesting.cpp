#include "model/nesting.h"

namespace kernlane {

Nesting::Nesting(const Trace& trace, RangeKind kind) {
  const Ranges& ranges = trace.ranges;
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] == kind) order_.push_back(range);
  }
  if (order_.empty()) return;
  self_times_.resize(ranges.size());
  walk_nested(trace, order_, [&](RangeId range, RangeId outer, Nanos time) {
    self_times_[range] = time;
    if (outer.valid()) self_times_[outer] = std::max<Nanos>(0, self_times_[outer] - time);
  });
}

}  // namespace kernlane
