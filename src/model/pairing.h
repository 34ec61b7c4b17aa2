#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/time.h"
#include "model/activity.h"
#include "model/ids.h"

namespace kernlane {

// One end of something that CUPTI records as two rows: a range, or an allocation.
struct Edge {
  SourceId source;
  uint32_t row = 0;  // The caller's own number for it.
  uint64_t key = 0;  // What both ends share.
  Nanos time = 0;
  bool opens = false;
  bool yields = false;  // At one instant, it goes after the edges that do not.
};

enum class MarkerRole : uint8_t { kInstant, kStart, kEnd, kOther };
MarkerRole role_of(const activity::Marker& marker);

Edge edge_of(SourceId source, uint32_t row, const activity::Marker& marker);
Edge edge_of(SourceId source, uint32_t row, const activity::Memory2& operation);

// Calls visit(open, close) for each pair, and with one of them null for each edge that has no
// partner. Keys can be used again, as addresses are, so an edge closes the latest open one.
void pair_edges(std::vector<Edge> edges,
                const std::function<void(const Edge*, const Edge*)>& visit);

}  // namespace kernlane
