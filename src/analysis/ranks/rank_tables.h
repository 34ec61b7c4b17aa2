#pragma once

// These read no records of the scope's trace, so it may be one of outlines.

#include "analysis/ranks/breakdown.h"
#include "analysis/ranks/meetings.h"

namespace kernlane {

ResultTable ranks_table(const Scope& scope, std::span<const Breakdown> breakdowns,
                        const Traffic& traffic);
ResultTable collectives_table(const Scope& scope, const Traffic& traffic);

}  // namespace kernlane
