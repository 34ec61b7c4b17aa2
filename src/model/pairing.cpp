#include "model/pairing.h"

#include <algorithm>
#include <tuple>

namespace kernlane {

MarkerRole role_of(const activity::Marker& marker) {
  if ((marker.flags & 2U) != 0) return MarkerRole::kStart;
  if ((marker.flags & 4U) != 0) return MarkerRole::kEnd;
  return (marker.flags & 1U) != 0 ? MarkerRole::kInstant : MarkerRole::kOther;
}

Edge edge_of(SourceId source, uint32_t row, const activity::Marker& marker) {
  const bool opens = role_of(marker) == MarkerRole::kStart;
  return {source, row, marker.id, marker.timestamp, opens, !opens};
}

Edge edge_of(SourceId source, uint32_t row, const activity::Memory2& operation) {
  constexpr uint32_t kAllocation = 1;
  // PyTorch gave no addresses until 2021, and then a release can only be matched by its size.
  const uint64_t block =
      operation.address != 0 ? operation.address : ~((operation.bytes << 8) ^ operation.deviceId);
  return {source,
          row,
          block ^ (uint64_t{operation.processId} << 40),
          operation.timestamp,
          operation.memoryOperationType == kAllocation,
          false};
}

void pair_edges(std::vector<Edge> edges,
                const std::function<void(const Edge*, const Edge*)>& visit) {
  // A merge sort, because edges arrive nearly in order, and ties must keep theirs.
  std::ranges::stable_sort(edges, [](const Edge& a, const Edge& b) {
    return std::tie(a.source.value, a.key, a.time, a.yields) <
           std::tie(b.source.value, b.key, b.time, b.yields);
  });
  std::vector<const Edge*> open;
  const auto abandon_open = [&] {
    for (const Edge* edge : open) visit(edge, nullptr);
    open.clear();
  };
  for (const Edge& edge : edges) {
    if (!open.empty() && (open.back()->source != edge.source || open.back()->key != edge.key)) {
      abandon_open();
    }
    if (edge.opens) {
      open.push_back(&edge);
    } else if (open.empty()) {
      visit(nullptr, &edge);
    } else {
      visit(open.back(), &edge);
      open.pop_back();
    }
  }
  abandon_open();
}

}  // namespace kernlane
