#include "view/timeline/lane.h"

#include <bit>

namespace kernlane::timeline {
namespace {

// A bucket with more records than this has its fold stored.
constexpr size_t kMostScanned = 48;

}  // namespace

void Fold::add(const Fold& later) {
  if (later.count == 0) return;
  if (count == 0) time.start = later.time.start;
  time.end = later.time.end;
  busy += later.busy;
  count += later.count;
  if (later.longest_duration > longest_duration) {
    longest_duration = later.longest_duration;
    longest = later.longest;
  }
}

Grid Grid::covering(TimeSpan time, size_t most_buckets) {
  const auto length = static_cast<uint64_t>(std::max<Nanos>(time.duration(), 1));
  const int scale =
      std::min(static_cast<int>(std::bit_width((length - 1) / most_buckets)), kCoarsestScale);
  const Nanos first = time.start >> scale;
  // The last bucket must end at a time that can be written.
  const Nanos last = std::min(time.end >> scale, (kLatest >> scale) - 1);
  return {first << scale, scale, static_cast<size_t>(std::max<Nanos>(last - first + 1, 0))};
}

Lane::Lane(Times times, Buffer<uint32_t> records) : times_(times), records_(std::move(records)) {
  const size_t count = records_.size();
  if (count <= kMostScanned) return;
  const auto differing = static_cast<uint64_t>(bucket_of(0, 0) ^ bucket_of(count - 1, 0));
  const int top = std::min(static_cast<int>(std::bit_width(differing)), kCoarsestScale);
  crowds_.resize(static_cast<size_t>(top) + 1);
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = end_of_bucket(first, count, top);
    index_bucket(first, end, top);
  }
}

size_t Lane::end_of_bucket(size_t first, size_t end, int scale) const {
  const Nanos bucket = bucket_of(first, scale);
  const uint32_t* found = std::partition_point(
      records_.begin() + first, records_.begin() + end,
      [&](uint32_t record) { return times_.start[record] >> scale == bucket; });
  return static_cast<size_t>(found - records_.begin());
}

// Only the last record of a bucket can be as long as the bucket.
Fold Lane::fold_short_ones(size_t first, size_t end, int scale) const {
  const Nanos bucket = bucket_of(first, scale);
  Fold fold;
  for (size_t position = first; position < end; ++position) {
    const Fold one = Fold::of(times_, records_[position]);
    if (one.time.start >> scale != bucket || one.busy >> scale != 0) break;
    fold.add(one);
  }
  return fold;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each bit of a time.
Fold Lane::index_bucket(size_t first, size_t end, int scale) {
  if (end - first <= kMostScanned || scale == 0) return fold_short_ones(first, end, scale);
  Fold fold;
  for (size_t from = first, to = 0; from < end; from = to) {
    to = from == first ? end_of_bucket(first, end, scale - 1) : end;
    const Fold half = index_bucket(from, to, scale - 1);
    fold.add(half);
    if (from + half.count < to) fold.add(fold_short_ones(to - 1, to, scale));
  }
  crowds_[static_cast<size_t>(scale)].push_back({first, fold});
  return fold;
}

size_t Lane::count_before(Nanos time) const {
  const uint32_t* found = std::ranges::partition_point(
      records_, [&](uint32_t record) { return times_.start[record] < time; });
  return static_cast<size_t>(found - records_.begin());
}

std::span<const uint32_t> Lane::within(TimeSpan window) const {
  size_t first = count_before(window.start);
  if (first > 0 && times_.end[records_[first - 1]] > window.start) --first;
  return records().subspan(first, std::max(count_before(window.end), first) - first);
}

bool Lane::holds(uint32_t record) const {
  const size_t position = count_before(times_.start[record]);
  return position < records_.size() && records_[position] == record;
}

std::vector<Fold> Lane::folds(const Grid& grid) const {
  std::vector<Fold> found;
  if (grid.buckets == 0) return found;
  size_t position = count_before(grid.start);
  const size_t end = count_before(grid.end());
  found.reserve(std::min(end - position, grid.buckets) + 1);
  if (position > 0 && times_.end[records_[position - 1]] > grid.start)
    found.push_back(Fold::of(times_, records_[position - 1]));

  std::span<const Crowd> crowds;
  if (!crowds_.empty())
    crowds = crowds_[std::min(static_cast<size_t>(grid.scale), crowds_.size() - 1)];
  auto crowd = std::ranges::lower_bound(crowds, position, {}, &Crowd::first);
  while (position < end) {
    const bool is_stored = crowd != crowds.end() && crowd->first == position;
    const Fold fold = is_stored ? (crowd++)->fold : fold_short_ones(position, end, grid.scale);
    found.push_back(fold.count > 0 ? fold : Fold::of(times_, records_[position]));
    position += found.back().count;
  }
  return found;
}

std::vector<Nanos> Lane::coverage(const Grid& grid) const {
  std::vector<Nanos> covered(grid.buckets);
  for (const Fold& fold : folds(grid)) {
    // Whatever lies past the bucket of its start belongs to one record, and so has no gap.
    const Nanos gaps = fold.time.duration() - fold.busy;
    const TimeSpan seen = fold.time.clipped_to({grid.start, grid.end()});
    const auto first = static_cast<size_t>((seen.start - grid.start) >> grid.scale);
    covered[first] -= gaps;
    for (size_t bucket = first; bucket < grid.buckets; ++bucket) {
      const Nanos start = grid.start + (static_cast<Nanos>(bucket) << grid.scale);
      if (start >= seen.end) break;
      covered[bucket] += seen.clipped_to({start, start + grid.step()}).duration();
    }
  }
  return covered;
}

}  // namespace kernlane::timeline
