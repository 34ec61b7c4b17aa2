#pragma once

// PC sampling, which is started and stopped around each chosen launch. The mode is the continuous
// one, since the serialised one misses graphs. But for attach(), only one thread at a time may call
// these.

#include "record/inject/counters/calls.h"

namespace kernlane::inject::counters::pc_sampler {

// For a context that has just been made.
void attach(void* context);
// Null stands for every context.
void detach(void* context);

bool is_attached(void* context);
// These return false, and have told the user why, if they fail.
bool begin(const Launch& launch);
bool end(const Launch& launch);

}  // namespace kernlane::inject::counters::pc_sampler
