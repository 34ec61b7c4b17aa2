#pragma once

#include <vector>

#include "analysis/launched_work.h"
#include "analysis/steps/steps.h"

namespace kernlane {

struct StepWork {
  GpuWork launched;
  // In a pipeline the GPU works for other steps meanwhile, and is no less busy for that.
  Nanos busy = 0;
};

// Of each step, on the chosen devices and streams.
std::vector<StepWork> measure_work(const Scope& scope, const Steps& steps);

}  // namespace kernlane
