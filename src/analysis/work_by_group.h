#pragma once

#include <vector>

#include "analysis/launched_work.h"
#include "analysis/tally.h"

namespace kernlane {

// The GPU work of the ranges in each group of a Tally.
class WorkByGroup {
 public:
  explicit WorkByGroup(const Scope& scope) : launched_(scope) {}

  void add(size_t group, RangeId range) {
    if (launched_.has_any(range)) entry_for(with_work_, group).push_back(range);
  }

  void add_sums_to(std::vector<GpuWork>& sums) const {
    for (size_t group = 0; group < with_work_.size(); ++group) {
      if (!with_work_[group].empty()) entry_for(sums, group).add(launched_.of(with_work_[group]));
    }
  }

 private:
  LaunchedWork launched_;
  std::vector<std::vector<RangeId>> with_work_;
};

}  // namespace kernlane
