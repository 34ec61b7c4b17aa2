#pragma once

#include <span>

#include "model/trace.h"

namespace kernlane {

struct SourceClock {
  TimeSpan records;  // Before the shift.
  Nanos shift = 0;
};

// A PyTorch trace that was cut short has lost its base time. It gets that of another source, if
// the two then lie within an hour of each other.
void lend_base_times(std::span<SourceClock> clocks);

// Adds an offset for each source to the times in the core tables. Spans and details stay as they
// are.
void shift_rows(Trace& trace, std::span<const Nanos> offsets);
// The same for GPU work, calls and ranges alone.
void shift_events(Trace& trace, std::span<const Nanos> offsets);

}  // namespace kernlane
