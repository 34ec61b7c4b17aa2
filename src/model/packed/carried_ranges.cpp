#include "model/packed/carried_ranges.h"

#include <algorithm>

#include "model/packed/event_columns.h"

namespace kernlane {

void CarriedRanges::restore(Ranges& ranges) const {
  table_.unpack(kTimeColumn, TimeSpan::all(), range_columns(ranges));
}

RangeShares CarriedRanges::choose(const Ranges& ranges, Nanos time,
                                  const std::function<bool(RangeId)>& needed_later) {
  const std::vector<Carried> before = std::exchange(carried_, {});
  RangeShares shares{std::vector<bool>(ranges.size())};
  for (const Carried& range : before) shares.inner_times.push_back(range.inner_time);
  Ranges next;
  for (const RangeId range : ranges.ids()) {
    const Carried state = range.value < before.size() ? before[range.value] : Carried{};
    const bool has_ended = ranges.end[range] <= time;
    shares.counted[range.value] = has_ended && !state.was_counted;
    if (has_ended && !needed_later(range)) continue;
    carried_.push_back({range, has_ended, state.inner_time});
    next.append({ranges.start[range], ranges.end[range], ranges.kind[range], ranges.name[range],
                 ranges.domain[range], ranges.thread[range]});
  }
  table_ = {};
  table_.add(range_columns(next));
  return shares;
}

void CarriedRanges::add_inner_times(const Trace& trace) {
  const Ranges& ranges = trace.ranges;
  const auto find = [&](RangeId range) {
    const auto found = std::ranges::lower_bound(carried_, range, {}, &Carried::row);
    return found != carried_.end() && found->row == range ? std::to_address(found) : nullptr;
  };
  for (const RangeKind kind : {RangeKind::kOperator, RangeKind::kOpenAcc}) {
    Column<ThreadId, Nanos> open_since(trace.threads.size(), kLatest);
    for (const Carried& range : carried_) {
      if (ranges.kind[range.row] != kind || range.was_counted) continue;
      Nanos& since = open_since[ranges.thread[range.row]];
      since = std::min(since, ranges.start[range.row]);
    }
    std::vector<RangeId> recent;
    for (const RangeId range : ranges.ids()) {
      if (ranges.kind[range] == kind && ranges.start[range] >= open_since[ranges.thread[range]])
        recent.push_back(range);
    }
    walk_nested(trace, recent, [&](RangeId range, RangeId outer, Nanos time) {
      Carried* carried = find(outer);
      if (carried != nullptr && find(range) == nullptr)
        carried->inner_time = saturating_add(carried->inner_time, time);
    });
  }
}

}  // namespace kernlane
