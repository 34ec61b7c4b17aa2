#pragma once

#include <span>

#include "model/trace.h"

namespace kernlane {

// Adds an offset for each source to the times in the core tables. Spans and details stay as they
// are.
void shift_rows(Trace& trace, std::span<const Nanos> offsets);

}  // namespace kernlane
