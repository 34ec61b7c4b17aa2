#include "model/timeline/cycles.h"

#include <algorithm>

namespace kernlane::timeline {
namespace {

// Removes, again and again, the arcs from nodes that no arc leads to.
void peel_sources(std::vector<Arc>& arcs, size_t node_count) {
  std::ranges::sort(arcs);
  std::vector<uint32_t> incoming(node_count);
  for (const Arc& arc : arcs) ++incoming[arc.second];
  std::vector<uint32_t> ready;
  for (const Arc& arc : arcs) {
    if (incoming[arc.first] == 0 && (ready.empty() || ready.back() != arc.first))
      ready.push_back(arc.first);
  }
  while (!ready.empty()) {
    const uint32_t node = ready.back();
    ready.pop_back();
    for (const Arc& arc : std::ranges::equal_range(arcs, node, {}, &Arc::first)) {
      if (--incoming[arc.second] == 0) ready.push_back(arc.second);
    }
  }
  std::erase_if(arcs, [&](const Arc& arc) { return incoming[arc.first] == 0; });
}

}  // namespace

int64_t count_cyclic_arcs(std::vector<Arc> arcs, size_t node_count) {
  peel_sources(arcs, node_count);
  for (Arc& arc : arcs) std::swap(arc.first, arc.second);
  if (!arcs.empty()) peel_sources(arcs, node_count);
  return std::ssize(arcs);
}

}  // namespace kernlane::timeline
