// The timeline's index, against answers found by looking at every record.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "view/timeline/lane_union.h"
#include "view/timeline/series.h"

namespace kernlane::timeline {
namespace {

std::mt19937 seeded(uint32_t seed) { return std::mt19937(seed); }

struct Records {
  std::vector<Nanos> starts;
  std::vector<Nanos> ends;

  void add(Nanos start, Nanos end) {
    starts.push_back(start);
    ends.push_back(end);
  }
  Times times() const { return {starts.data(), ends.data()}; }
  Buffer<uint32_t> ids() const {
    Buffer<uint32_t> all(starts.size(), 0);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
};

// Mostly tiny, and now and then a million times that, so that records bunch.
Nanos uneven(std::mt19937& random) {
  const auto bits = random() % 64 == 0 ? random() % 22 : random() % 4;
  return static_cast<Nanos>(random() % (1U << bits));
}

Records one_after_another(std::mt19937& random) {
  Records records;
  for (Nanos time = -300'000; records.starts.size() < 3000;) {
    records.add(time, time + uneven(random));
    time = std::max(records.ends.back(), time + 1) + uneven(random);
  }
  return records;
}

Grid grid_near(const Records& records, std::mt19937& random) {
  const Nanos middle = records.starts[random() % records.starts.size()];
  const Nanos reach = Nanos{1} << (random() % 34);
  return Grid::covering({middle - reach, middle + reach}, 8 + (random() % 24));
}

TEST(TimelineLane, FoldsHoldEachVisibleRecordOnce) {
  std::mt19937 random = seeded(1);
  const Records records = one_after_another(random);
  const Lane lane(records.times(), records.ids());
  for (int round = 0; round < 300; ++round) {
    const Grid grid = grid_near(records, random);
    std::vector<uint32_t> visible;
    for (const uint32_t record : records.ids()) {
      if (TimeSpan{grid.start, grid.end()}.admits(records.times().of(record)))
        visible.push_back(record);
    }
    const std::vector<Fold> folds = lane.folds(grid);
    ASSERT_LE(folds.size(), (2 * grid.buckets) + 1);
    std::span<const uint32_t> rest = visible;
    for (const Fold& fold : folds) {
      ASSERT_LE(fold.count, rest.size());
      const auto own = rest.first(fold.count);
      const auto duration = [&](uint32_t one) { return records.times().of(one).duration(); };
      ASSERT_EQ(fold.time, (TimeSpan{records.starts[own.front()], records.ends[own.back()]}));
      ASSERT_EQ(fold.longest, *std::ranges::max_element(own, {}, duration));
      ASSERT_TRUE(fold.count == 1 || duration(fold.longest) < grid.step());
      rest = rest.subspan(fold.count);
    }
    ASSERT_TRUE(rest.empty());
  }
}

TEST(TimelineLane, CoverageIsExactInEachBucket) {
  std::mt19937 random = seeded(2);
  const Records records = one_after_another(random);
  const Lane lane(records.times(), records.ids());
  for (int round = 0; round < 60; ++round) {
    const Grid grid = grid_near(records, random);
    std::vector<Nanos> expected;
    for (Nanos start = grid.start; start < grid.end(); start += grid.step()) {
      Nanos& covered = expected.emplace_back(0);
      for (const uint32_t record : lane.records())
        covered += records.times().of(record).clipped_to({start, start + grid.step()}).duration();
    }
    ASSERT_EQ(lane.coverage(grid), expected);
  }
}

// By record.
std::vector<size_t> lanes_of(const Records& records, Stacking stacking) {
  const std::vector<Lane> lanes = stack_in_lanes(records.times(), records.ids(), stacking);
  std::vector<size_t> found(records.starts.size(), SIZE_MAX);
  for (size_t number = 0; number < lanes.size(); ++number) {
    Nanos free_from = kEarliest;
    for (const uint32_t record : lanes[number].records()) {
      EXPECT_GE(records.starts[record], free_from);
      EXPECT_TRUE(lanes[number].holds(record));
      free_from = records.ends[record];
      found[record] = number;
    }
  }
  return found;
}

TEST(TimelineStacking, ChildrenGoBelowAndOverlapsBeside) {
  Records records;
  records.add(20, 30);
  records.add(0, 50);
  records.add(40, 100);
  records.add(60, 70);
  records.add(100, 100);
  records.add(100, 100);
  EXPECT_EQ(lanes_of(records, Stacking::kNested), (std::vector<size_t>{1, 0, 1, 2, 0, 1}));
  EXPECT_EQ(lanes_of(records, Stacking::kPacked), (std::vector<size_t>{1, 0, 1, 0, 0, 1}));
}

TEST(TimelineStacking, PackingTakesNoMoreLanesThanRunAtOnce) {
  constexpr Nanos kAtOnce = 700;
  std::vector<Nanos> starts(3000);
  std::iota(starts.begin(), starts.end(), 0);
  std::ranges::shuffle(starts, seeded(3));
  Records records;
  for (const Nanos start : starts) records.add(start, start + kAtOnce);
  for (const Stacking stacking : {Stacking::kPacked, Stacking::kNested})
    EXPECT_EQ(std::ranges::max(lanes_of(records, stacking)), kAtOnce - 1);
}

TEST(TimelineUnion, CountsEachNanosecondOnce) {
  std::mt19937 random = seeded(5);
  constexpr Nanos kSpan = 1 << 14;
  Records records;
  std::vector<bool> is_busy(kSpan);
  while (records.starts.size() < 2000) {
    const auto start = static_cast<Nanos>(random() % (kSpan - 256));
    records.add(start, start + (uneven(random) % 256));
    std::fill(is_busy.begin() + start, is_busy.begin() + records.ends.back(), true);
  }
  const std::vector<Lane> lanes = stack_in_lanes(records.times(), records.ids(), Stacking::kPacked);
  std::vector<const Lane*> all(lanes.size());
  std::iota(all.begin(), all.end(), lanes.data());
  const LaneUnion busy(all);
  const Grid grid{.start = 0, .scale = 7, .buckets = kSpan >> 7};
  const std::vector<Nanos> coverage = busy.coverage(grid);
  for (Nanos start = 0; start < kSpan; start += grid.step()) {
    const Nanos end = start + grid.step();
    const Nanos expected = std::count(is_busy.begin() + start, is_busy.begin() + end, true);
    EXPECT_EQ(coverage[static_cast<size_t>(start >> grid.scale)], expected);
    EXPECT_EQ(busy.time_within({start, end}), expected);
  }
}

TEST(TimelineSeries, ReadingsKeepEveryExtreme) {
  std::mt19937 random = seeded(4);
  const Records records = one_after_another(random);
  std::vector<CounterTrack::Point> points;
  points.reserve(records.starts.size());
  for (const Nanos time : records.starts) points.push_back({time, static_cast<double>(random())});
  const Series series(points);
  const Grid grid = Grid::covering({points.front().time, points.back().time}, 100);
  size_t seen = 0;
  for (const Series::Reading& reading : series.readings(grid)) {
    std::vector<double> values;
    for (const auto& [time, value] : points) {
      if (time >> grid.scale == reading.time >> grid.scale) values.push_back(value);
    }
    EXPECT_EQ(reading.extremes.least, std::ranges::min(values));
    EXPECT_EQ(reading.extremes.most, std::ranges::max(values));
    EXPECT_EQ(reading.last, values.back());
    seen += values.size();
  }
  EXPECT_EQ(seen, points.size());
}

}  // namespace
}  // namespace kernlane::timeline
