#pragma once

#include <functional>
#include <string>

#include "base/output.h"
#include "model/record_stream.h"

namespace kernlane::nvprof {

// Writes a trace of any format as one nvprof profile, in two passes, and commits the output. `warn`
// then hears of the trace's losses, and of what the profile could not hold.
void write_profile(const RecordSupply& supply, bool mangled, Output& output,
                   const std::function<void(const std::string&)>& warn);

}  // namespace kernlane::nvprof
