#pragma once

#include <span>

#include "model/timeline/graph.h"

namespace kernlane::timeline {

// When its timeline is activated late, Arm NN describes a network again and links every layer to
// every workload. This gives each workload its own layer, or none if that cannot be told.
// `claims` lead from a layer to a workload that has several, in the stream's order.
void settle_workload_owners(std::span<const Arc> claims, Column<NodeId, Node>& nodes);

}  // namespace kernlane::timeline
