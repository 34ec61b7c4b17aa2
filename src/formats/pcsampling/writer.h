#pragma once

#include "base/output.h"
#include "model/trace.h"

namespace kernlane::pcsampling {

Needs writer_needs();

// Writes the trace's PC samples as a .dat, with those of one instruction and launch added up.
// Returns false, having written nothing, if there are none.
bool write_samples(const Trace& trace, Output& output);

}  // namespace kernlane::pcsampling
