#pragma once

#include "view/timeline/stacking.h"

namespace kernlane::timeline {

// The time in which any of some lanes has a record. One stream mostly has nearly all of a GPU's
// work, so the fullest lane is used as it is, and only what the others add to it is stored.
class LaneUnion {
 public:
  LaneUnion() = default;
  // They are of one table, and must outlive it.
  explicit LaneUnion(std::span<const Lane* const> lanes);

  bool empty() const { return fullest_ == nullptr; }
  std::vector<Nanos> coverage(const Grid& grid) const;
  Nanos time_within(TimeSpan span) const;

 private:
  const Lane* fullest_ = nullptr;
  Stretches added_times_;
  Lane added_;
};

}  // namespace kernlane::timeline
