#pragma once

#include <vector>

#include "model/tracks.h"
#include "view/timeline/lane.h"

namespace kernlane::timeline {

// A counter's points, with a tree of their extremes so that no spike is lost in a wide view.
class Series {
 public:
  struct Extremes {
    double least;
    double most;
  };
  // The points of one bucket.
  struct Reading {
    Nanos time;  // Of the first.
    Extremes extremes;
    double last;
  };

  // At least one, in the order of time.
  explicit Series(std::vector<CounterTrack::Point> points);

  Extremes extremes() const { return extremes_of(0, points_.size()); }
  // Also the last point before the grid, whose value still holds.
  std::vector<Reading> readings(const Grid& grid) const;

 private:
  Extremes node(size_t index) const;
  Extremes extremes_of(size_t first, size_t end) const;

  std::vector<CounterTrack::Point> points_;
  std::vector<Extremes> tree_;  // Node n covers 2n and 2n + 1. The points follow the last node.
};

}  // namespace kernlane::timeline
