#pragma once

#include "formats/inputs.h"

namespace kernlane {

// The inputs' records, with a ClockShift for each source whose clock their collectives show to be
// off. Several files are read one by one to find out; `tell` hears what was done.
RecordSupply align_clocks(Inputs& inputs, const Inputs::Warn& tell);

}  // namespace kernlane
