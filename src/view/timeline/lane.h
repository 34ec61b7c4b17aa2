#pragma once

// One row of the timeline, indexed so that a picture costs what the screen can show.
//
// Time is cut into buckets of 2^scale ns. What starts in one bucket and is shorter than it becomes
// one Fold. The folds of crowded buckets are stored for every scale, and the others are made from
// their few records when asked for. A query therefore does bounded work for each bucket, however
// many records there are and however they bunch.

#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/time.h"

namespace kernlane::timeline {

inline constexpr int kCoarsestScale = 62;

// The time columns of a table, which must outlive what is built on them.
struct Times {
  const Nanos* start = nullptr;
  const Nanos* end = nullptr;

  TimeSpan of(uint32_t record) const { return {start[record], end[record]}; }
};

// Neighbours that are drawn as one, or a single record.
struct Fold {
  TimeSpan time;
  Nanos busy = 0;
  Nanos longest_duration = -1;
  uint32_t longest = 0;  // The record that stands for them all.
  uint32_t count = 0;

  static Fold of(Times times, uint32_t record) {
    const TimeSpan time = times.of(record);
    return {time, time.end - time.start, time.end - time.start, record, 1};
  }
  void add(const Fold& later);
};

// Whole buckets, from `start` on.
struct Grid {
  Nanos start = 0;
  int scale = 0;
  size_t buckets = 0;

  // The finest that covers `time` with buckets of at least a `most_buckets`th of it.
  static Grid covering(TimeSpan time, size_t most_buckets);
  Nanos step() const { return Nanos{1} << scale; }
  Nanos end() const { return start + (static_cast<Nanos>(buckets) << scale); }
};

class Lane {
 public:
  Lane() = default;
  // The records are in the order of time, and none overlaps another.
  Lane(Times times, Buffer<uint32_t> records);

  Times times() const { return times_; }
  std::span<const uint32_t> records() const { return records_; }
  // How many records start before `time`.
  size_t count_before(Nanos time) const;
  // Those that TimeSpan::admits().
  std::span<const uint32_t> within(TimeSpan window) const;
  bool holds(uint32_t record) const;

  // At most two for each bucket, and one that enters from the left.
  std::vector<Fold> folds(const Grid& grid) const;
  // The exact time that is covered in each bucket.
  std::vector<Nanos> coverage(const Grid& grid) const;

 private:
  struct Crowd {
    size_t first;
    Fold fold;
  };

  Nanos bucket_of(size_t position, int scale) const {
    return times_.start[records_[position]] >> scale;
  }
  size_t end_of_bucket(size_t first, size_t end, int scale) const;
  Fold fold_short_ones(size_t first, size_t end, int scale) const;
  Fold index_bucket(size_t first, size_t end, int scale);

  Times times_;
  Buffer<uint32_t> records_;
  std::vector<std::vector<Crowd>> crowds_;  // By scale, then by time.
};

}  // namespace kernlane::timeline
