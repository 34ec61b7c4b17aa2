#pragma once

#include "analysis/graph/draft.h"
#include "analysis/graph/stream_records.h"

namespace kernlane::causal {

// The edges that the owner's calls make: launches, events, and every wait of the host for the GPU.
void add_queue_edges(GraphDraft& draft, const StreamRecords& records, const Owner& owner);

}  // namespace kernlane::causal
