#pragma once

#include <vector>

#include "model/trace.h"

namespace kernlane {

// PyTorch runs a GPU's backward pass on a thread of its own, while the thread that asked for it
// waits. For each such thread this gives the waiting one, and for any other thread none.
std::vector<ThreadId> find_autograd_callers(const Trace& trace);

}  // namespace kernlane
