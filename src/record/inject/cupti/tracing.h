#pragma once

// The life of GPU tracing in one process.

#include <cstdint>

namespace kernlane::inject::cupti {

// Sets CUPTI up, once. Returns whether it is tracing.
bool start_tracing();
bool is_tracing();
// No more calls are made into CUPTI. cuptiFinalize is never one of them: it races with other
// threads.
void abandon_tracing();
// In a forked child, which has none of CUPTI's threads and cannot use CUDA.
void forget_tracing();

// The capture has started or stopped.
void follow_capture();
// Exit handlers run last first. Asking again puts the final flush before those that the driver and
// the runtime have added since.
void renew_exit_handler();

bool find_context_id(void* context, uint32_t& id);
bool find_stream_id(void* stream, uint32_t& id);

}  // namespace kernlane::inject::cupti
