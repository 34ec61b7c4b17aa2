#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace kernlane::timeline {

using Arc = std::pair<uint32_t, uint32_t>;

// How many of the arcs lie on a cycle, or on a path between two. Nodes are below `node_count`.
int64_t count_cyclic_arcs(std::vector<Arc> arcs, size_t node_count);

}  // namespace kernlane::timeline
