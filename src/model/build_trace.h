#pragma once

#include "model/record_stream.h"
#include "model/trace.h"

namespace kernlane {

// Reads only the columns that `needs` calls for, and makes the core tables and their links.
Trace build_trace(const RecordSupply& supply, const Needs& needs);

}  // namespace kernlane
