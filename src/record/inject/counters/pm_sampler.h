#pragma once

// PM sampling: a device's counters at fixed intervals, beside kernels that run as they would. These
// are safe on any thread.

#include "record/inject/counters/calls.h"

namespace kernlane::inject::counters::pm_sampler {

// Starts sampling the launch's device, unless that has begun or has failed.
void ensure_started(const Launch& launch);
// Sends what has been sampled, and stops if the capture has.
void collect();
// Null stands for every context.
void stop(void* context);

}  // namespace kernlane::inject::counters::pm_sampler
