#pragma once

// When records are kept: within the user's stretch of time and, if asked, only between
// cudaProfilerStart and cudaProfilerStop, or inside a named NVTX range.

#include <cstdint>

namespace kernlane::inject {

bool is_capturing(int64_t time);

void set_profiler_started(bool started);
void enter_capture_range();
void leave_capture_range();

}  // namespace kernlane::inject
