#pragma once

#include <span>

#include "model/trace.h"

namespace kernlane {

struct SourceClock {
  TimeSpan records;  // Before the shift.
  Nanos shift = 0;
};

// Records' times are positive, so with this shift or more, none is over kLatest before `latest`.
Nanos least_shift(Nanos latest);

// A PyTorch trace that was cut short has lost its base time. It gets that of another source, if
// the two then lie within an hour of each other. Then any shift is raised that would leave two
// times further apart than Nanos can hold, as only a damaged file's does.
void lend_base_times(std::span<SourceClock> clocks);

// Adds an offset for each source to the times in the core tables. Spans and details stay as they
// are.
void shift_rows(Trace& trace, std::span<const Nanos> offsets);
// The same for GPU work, calls and ranges alone.
void shift_events(Trace& trace, std::span<const Nanos> offsets);

}  // namespace kernlane
