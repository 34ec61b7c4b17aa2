#pragma once

// CUPTI's Callback API, for what the activity records lack.

#include <cstdint>

namespace kernlane::inject::cupti {

// Must come before any other use of CUPTI that changes its state. Tells the user why, if it fails.
bool subscribe();
void enable_callbacks(bool is_measuring);

// The correlation id of the latest synchronisation that must have left a record; 0 if none has.
uint32_t latest_recorded_sync();

}  // namespace kernlane::inject::cupti
