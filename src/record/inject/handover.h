#pragma once

#include "record/wire/ring.h"

namespace kernlane::inject {

// Maps a new ring and sends its descriptor to the launcher, without waiting for an answer. No
// descriptor stays open, so a program that closes them all does no harm. Null on failure.
wire::RingHeader* hand_over_new_ring();

}  // namespace kernlane::inject
