#pragma once

#include <vector>

#include "analysis/steps/loop_events.h"

namespace kernlane {

// Where the turns of the main loop begin among the events, and then where the last one ends. Empty
// unless at least three turns launch most of the work. Takes time linear in the events.
std::vector<size_t> find_repetition(const LoopEvents& events);

}  // namespace kernlane
