#pragma once

// All flushes run on one thread of the library's own. CUPTI's periodic flush delivers only full
// buffers, and a flush can hang, which must never hold the program up for long.

#include <cstdint>

namespace kernlane::inject::cupti {

bool start_flusher();
// After this, CUPTI is not called from that thread again.
void stop_flusher();

// Has the thread flush now, and waits while that makes progress. Returns whether it succeeded.
bool flush_and_wait(uint32_t flags);

}  // namespace kernlane::inject::cupti
