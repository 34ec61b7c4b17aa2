#pragma once

#include "analysis/causes/critical_path.h"
#include "view/timeline/highlight.h"

namespace kernlane::timeline {

// The chain of dependencies that ends last, as `report critical-path` finds it.
class CriticalPath {
 public:
  enum class Step : uint8_t { kGpuWork, kCall, kOperator, kHost, kLatency };

  // `linked` is the same trace, loaded with causal::Graph::needs().
  CriticalPath(const Index& index, const Scope& linked);

  // The GPU work, calls, operators and layers that are on it.
  const Highlight& records() const { return records_; }
  // What it consists of, from end to end.
  const Lane& lane() const { return lane_; }
  Step step(uint32_t record) const { return walk_.steps[record]; }

 private:
  struct Walk {
    std::vector<bool> ops;
    std::vector<bool> calls;
    std::vector<bool> ranges;
    Stretches times;
    std::vector<Step> steps;

    void add(TimeSpan time, Step step);
    Step mark(const causal::PathStep& step);
    bool holds(RecordRef ref) const;
  };
  static Walk walk(const Scope& linked);

  Walk walk_;
  Highlight records_;
  Lane lane_;
};

}  // namespace kernlane::timeline
