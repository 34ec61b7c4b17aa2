#pragma once

#include "analysis/scope.h"

namespace kernlane {

struct GpuWork {
  int64_t operations = 0;
  Nanos duration = 0;
};

// Sums the GPU work in any slice of Trace::launch_order in constant time. It counts the work on the
// chosen devices and streams, whatever its name and whenever it ran.
class LaunchedWork {
 public:
  explicit LaunchedWork(const Scope& scope) {
    const GpuOps& ops = scope.trace.gpu_ops;
    GpuWork sum;
    sums_.push_back(sum);
    for (const GpuOpId op : scope.trace.launch_order) {
      if (scope.has_place_of(op))
        sum = {sum.operations + 1, saturating_add(sum.duration, ops.end[op] - ops.start[op])};
      sums_.push_back(sum);
    }
  }

  GpuWork between(uint32_t first, uint32_t end) const {
    return {sums_[end].operations - sums_[first].operations,
            sums_[end].duration - sums_[first].duration};
  }

 private:
  Buffer<GpuWork> sums_;
};

}  // namespace kernlane
