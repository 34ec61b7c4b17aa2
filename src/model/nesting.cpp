#include "model/nesting.h"

#include <algorithm>
#include <tuple>

namespace kernlane {

Nesting::Nesting(const Trace& trace, RangeKind kind) {
  const Ranges& ranges = trace.ranges;
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] == kind) order_.push_back(range);
  }
  if (order_.empty()) return;
  // A merge sort, because each thread's ranges are nearly in order already.
  std::ranges::stable_sort(order_, [&](RangeId a, RangeId b) {
    return std::tie(ranges.thread[a].value, ranges.start[a], ranges.end[b]) <
           std::tie(ranges.thread[b].value, ranges.start[b], ranges.end[a]);
  });
  self_times_.resize(ranges.size());
  std::vector<RangeId> open;
  for (const RangeId range : order_) {
    while (!open.empty() && (ranges.thread[open.back()] != ranges.thread[range] ||
                             ranges.end[open.back()] < ranges.end[range])) {
      open.pop_back();
    }
    const Source& source =
        trace.sources[trace.processes.source[trace.threads.process[ranges.thread[range]]].value];
    const TimeSpan time{ranges.start[range], ranges.end[range]};
    self_times_[range] =
        (source.window == TimeSpan::all() ? time : time.clipped_to(source.span)).duration();
    if (!open.empty()) {
      Nanos& outer = self_times_[open.back()];
      outer = std::max<Nanos>(0, outer - self_times_[range]);
    }
    open.push_back(range);
  }
}

}  // namespace kernlane
