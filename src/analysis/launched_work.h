#pragma once

#include <span>

#include "analysis/scope.h"

namespace kernlane {

struct GpuWork {
  int64_t operations = 0;
  Nanos duration = 0;

  void add(GpuWork more) {
    *this = {operations + more.operations, saturating_add(duration, more.duration)};
  }
};

// Sums the GPU work of ranges: what was launched inside them, or replays what was captured inside
// them. It counts the work on the chosen devices and streams, whatever its name and whenever it
// ran.
class LaunchedWork {
 public:
  explicit LaunchedWork(const Scope& scope);

  bool has_any(RangeId range) const;
  // Ranges can nest or overlap, and work counts once however many of them hold it.
  GpuWork of(std::span<const RangeId> ranges) const;

 private:
  const Scope& scope_;
  Buffer<GpuWork> sums_;  // Of each prefix of Trace::launch_order.
};

}  // namespace kernlane
