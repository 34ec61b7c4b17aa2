#pragma once

#include <vector>

#include "model/trace.h"

namespace kernlane {

// For each range, whether it ends after `time`. An operator or a range of OpenACC is also open if
// it is in one tree with such a range, since a self time can only be found from the whole tree.
std::vector<bool> find_open_ranges(const Trace& trace, Nanos time);

}  // namespace kernlane
