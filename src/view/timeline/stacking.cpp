#include "view/timeline/stacking.h"

#include <numeric>
#include <queue>

namespace kernlane::timeline {
namespace {

struct IsEarlier {
  Times times;

  bool operator()(uint32_t one, uint32_t other) const {
    if (times.start[one] != times.start[other]) return times.start[one] < times.start[other];
    return times.end[one] != times.end[other] ? times.end[one] > times.end[other] : one < other;
  }
};

// Records come nearly in order, so this merge sort moves only the parts of two halves that
// interleave. On such input it is linear, where std::sort is not.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of their number.
void merge_sort(uint32_t* first, uint32_t* end, IsEarlier is_earlier) {
  constexpr ptrdiff_t kMostSortedWhole = 16;
  const uint32_t* disorder = std::is_sorted_until(first, end, is_earlier);
  if (disorder == end) return;
  if (end - first <= kMostSortedWhole) return std::sort(first, end, is_earlier);
  uint32_t* middle = first + ((end - first) / 2);
  if (disorder < middle) merge_sort(first, middle, is_earlier);
  merge_sort(middle, end, is_earlier);
  std::inplace_merge(std::upper_bound(first, middle, *middle, is_earlier), middle,
                     std::lower_bound(middle, end, middle[-1], is_earlier), is_earlier);
}

// Chooses lanes for records that come in order.
class Stacker {
 public:
  explicit Stacker(Stacking stacking) : stacking_(stacking) {}

  size_t place(TimeSpan time) {
    // An instant takes a nanosecond, or those at one time would hide each other.
    const Nanos end = std::max(time.end, saturating_add(time.start, 1));
    while (open_ > 0 && ends_[open_ - 1] <= time.start) --open_;
    size_t lane = stacking_ == Stacking::kNested ? open_ : 0;
    while (lane > 0 && ends_[lane - 1] < end) --lane;
    while (lane < open_ && ends_[lane] > time.start) ++lane;
    if (lane == kMostSearched) return place_below(time.start, end);
    ends_[lane] = end;
    open_ = std::max(open_, lane + 1);
    return lane;
  }

 private:
  // Past these a heap finds a lane, so that thousands of overlapping records stay cheap.
  static constexpr size_t kMostSearched = 256;
  using LaneEnd = std::pair<Nanos, size_t>;

  size_t place_below(Nanos start, Nanos end) {
    size_t lane = kMostSearched + below_.size();
    if (!below_.empty() && below_.top().first <= start) {
      lane = below_.top().second;
      below_.pop();
    }
    below_.emplace(end, lane);
    return lane;
  }

  Stacking stacking_;
  std::array<Nanos, kMostSearched> ends_{};
  size_t open_ = 0;  // The lanes from here on are free.
  std::priority_queue<LaneEnd, std::vector<LaneEnd>, std::greater<>> below_;
};

}  // namespace

void put_in_order(Times times, std::span<uint32_t> records) {
  merge_sort(records.data(), records.data() + records.size(), {times});
}

std::vector<Lane> stack_in_lanes(Times times, Buffer<uint32_t> records, Stacking stacking) {
  put_in_order(times, records);
  // The first lane is written over the records, since it often gets them all.
  std::vector<Buffer<uint32_t>> others;
  size_t kept = 0;
  Stacker stacker(stacking);
  for (const uint32_t record : records) {
    const size_t lane = stacker.place(times.of(record));
    if (lane > others.size()) others.resize(lane);
    if (lane == 0) {
      records[kept++] = record;
    } else {
      others[lane - 1].push_back(record);
    }
  }
  records.resize(kept);
  std::vector<Lane> lanes;
  lanes.emplace_back(times, std::move(records));
  for (Buffer<uint32_t>& lane : others) lanes.emplace_back(times, std::move(lane));
  return lanes;
}

Lane Stretches::make_lane() const {
  Buffer<uint32_t> records;
  records.resize(starts_.size());
  std::iota(records.begin(), records.end(), 0);
  return {{starts_.data(), ends_.data()}, std::move(records)};
}

}  // namespace kernlane::timeline
