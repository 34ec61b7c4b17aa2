#pragma once

#include "result/table.h"
#include "view/timeline/index.h"

namespace kernlane::timeline {

// How busy each GPU was in a span, and what ran in it by name. Only the part of a record that lies
// inside counts, so the figures match what the timeline shows there.
Document summarise_span(const Index& index, TimeSpan span);

}  // namespace kernlane::timeline
