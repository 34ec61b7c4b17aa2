#include "view/timeline/lane_union.h"

#include "base/search.h"

namespace kernlane::timeline {
namespace {

// The time that the records, which are in order, cover and the lane does not.
Stretches time_outside(const Lane& lane, std::span<const uint32_t> records) {
  const Times times = lane.times();
  const std::span known = lane.records();
  Stretches outside;
  Nanos reached = kEarliest;
  size_t next = 0;
  for (const uint32_t record : records) {
    const Nanos end = times.end[record];
    reached = std::max(reached, times.start[record]);
    next = partition_near(known, next, [&](uint32_t one) { return times.end[one] <= reached; });
    for (; next < known.size() && times.start[known[next]] < end; ++next) {
      if (reached < times.start[known[next]]) outside.add({reached, times.start[known[next]]});
      reached = std::max(reached, times.end[known[next]]);
    }
    if (reached < end) outside.add({reached, end});
    reached = std::max(reached, end);
  }
  return outside;
}

}  // namespace

LaneUnion::LaneUnion(std::span<const Lane* const> lanes) {
  if (lanes.empty()) return;
  fullest_ =
      *std::ranges::max_element(lanes, {}, [](const Lane* one) { return one->records().size(); });
  Buffer<uint32_t> others;
  for (const Lane* lane : lanes) {
    if (lane != fullest_) others.append(lane->records());
  }
  put_in_order(fullest_->times(), others);
  added_times_ = time_outside(*fullest_, others);
  added_ = added_times_.make_lane();
}

std::vector<Nanos> LaneUnion::coverage(const Grid& grid) const {
  std::vector<Nanos> covered = added_.coverage(grid);
  if (!empty())
    std::ranges::transform(fullest_->coverage(grid), covered, covered.begin(), std::plus());
  return covered;
}

Nanos LaneUnion::time_within(TimeSpan span) const {
  if (empty()) return 0;
  Nanos covered = 0;
  for (const Lane* lane : {fullest_, &added_}) {
    for (const uint32_t record : lane->within(span))
      covered += lane->times().of(record).clipped_to(span).duration();
  }
  return covered;
}

}  // namespace kernlane::timeline
