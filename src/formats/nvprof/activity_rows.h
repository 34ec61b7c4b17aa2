#pragma once

#include "formats/nvprof/draft.h"

namespace kernlane::nvprof {

// Writes the rows of one of CUPTI's tables, changing only ids, strings and clocks.
void add_activity(Draft& draft, const Batch& batch);

}  // namespace kernlane::nvprof
