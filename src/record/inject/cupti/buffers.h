#pragma once

// Gives CUPTI its buffers, and copies the records that come back into the ring.

#include <cstdint>

namespace kernlane::inject::cupti {

bool register_buffers();
// Becomes the receiver again, in case another client has taken that place.
void reclaim_buffers();

// Grows while buffers come back, which tells a slow flush from one that hangs.
uint64_t delivery_progress();
// The correlation id of the latest API call that has come back; 0 if none has.
uint32_t latest_delivered_call();
bool has_dropped_records();

}  // namespace kernlane::inject::cupti
