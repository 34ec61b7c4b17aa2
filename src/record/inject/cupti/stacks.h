#pragma once

#include <cstdint>

namespace kernlane::inject::cupti {

// Loads the unwinder now, since that takes locks which a callback may not.
void prepare_stacks();
// Sends the calling thread's return addresses, and where each loaded object lies.
void send_stack(uint32_t correlation);

}  // namespace kernlane::inject::cupti
