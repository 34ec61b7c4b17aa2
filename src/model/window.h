#pragma once

#include <optional>

#include "base/time.h"
#include "model/record_stream.h"

namespace kernlane {

// A stretch of a trace as the user gives it: from the trace's start, either end left open.
struct Window {
  std::optional<Nanos> from;
  std::optional<Nanos> to;

  bool is_whole() const { return !from && !to; }
  // On the clock of a trace with this span.
  TimeSpan within(TimeSpan span) const {
    return {from ? saturating_add(span.start, *from) : kEarliest,
            to ? saturating_add(span.start, *to) : kLatest};
  }
};

// Sends `sink` the records that fall in the window, each one whole, with what they need: names,
// devices, the other end of each range and allocation, and the rows tied to them by correlation id.
// Returns false, having sent nothing, if the window lies outside the trace.
bool cut_window(const RecordSupply& supply, const Window& window, RecordSink& sink);

}  // namespace kernlane
