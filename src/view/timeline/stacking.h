#pragma once

// From a table's records, in any order, to lanes.

#include <vector>

#include "view/timeline/lane.h"

namespace kernlane::timeline {

enum class Stacking : uint8_t {
  kNested,  // A record goes below the innermost one that holds it.
  kPacked,  // It goes into the first lane that is free.
};

// By start, and the outer of two first.
void put_in_order(Times times, std::span<uint32_t> records);

std::vector<Lane> stack_in_lanes(Times times, Buffer<uint32_t> records, Stacking stacking);

// A lane of times that are in no table.
class Stretches {
 public:
  // In the order of time.
  void add(TimeSpan time) {
    starts_.push_back(time.start);
    ends_.push_back(time.end);
  }
  // Its records count from 0. Nothing may be added while it is in use.
  Lane make_lane() const;

 private:
  Buffer<Nanos> starts_;
  Buffer<Nanos> ends_;
};

}  // namespace kernlane::timeline
