#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// Sorts ranges by thread and start, and calls visit(range, outer, time) for each. `outer` is the
// one of them directly around it, if any, and `time` is its own within its source's window.
template <class Visit>
void walk_nested(const Trace& trace, std::vector<RangeId>& chosen, const Visit& visit) {
  const Ranges& ranges = trace.ranges;
  // A merge sort, because each thread's ranges are nearly in order already.
  std::ranges::stable_sort(chosen, [&](RangeId a, RangeId b) {
    return std::tie(ranges.thread[a].value, ranges.start[a], ranges.end[b]) <
           std::tie(ranges.thread[b].value, ranges.start[b], ranges.end[a]);
  });
  std::vector<RangeId> open;
  for (const RangeId range : chosen) {
    while (!open.empty() && (ranges.thread[open.back()] != ranges.thread[range] ||
                             ranges.end[open.back()] < ranges.end[range])) {
      open.pop_back();
    }
    const Source& source =
        trace.sources[trace.processes.source[trace.threads.process[ranges.thread[range]]].value];
    const TimeSpan time{ranges.start[range], ranges.end[range]};
    visit(range, open.empty() ? RangeId{} : open.back(),
          (source.window == TimeSpan::all() ? time : time.clipped_to(source.span)).duration());
    open.push_back(range);
  }
}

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
