#include "model/timeline/workload_owners.h"

#include <set>

namespace kernlane::timeline {
namespace {

struct NetworkClaims {
  std::vector<NodeId> layers;  // In the order of their first claims, as are the rest.
  std::vector<NodeId> workloads;
  std::vector<NodeId> first_claimants;
};

}  // namespace

void settle_workload_owners(std::span<const Arc> claims, Column<NodeId, Node>& nodes) {
  std::map<NodeId, NetworkClaims> networks;
  std::set<uint32_t> seen;
  for (const auto& [layer, workload] : claims) {
    NetworkClaims& network = networks[nodes[NodeId{layer}].parent];
    if (seen.insert(layer).second) network.layers.push_back({layer});
    if (!seen.insert(workload).second) continue;
    network.workloads.push_back({workload});
    network.first_claimants.push_back({layer});
  }
  for (const auto& [id, network] : networks) {
    // The description that came with the load is right. Without it, both lists are in the order
    // in which the network runs.
    const std::vector<NodeId>& first = network.first_claimants;
    const bool was_described = std::set(first.begin(), first.end()).size() == first.size();
    const std::vector<NodeId>& owners = was_described ? first : network.layers;
    for (size_t place = 0; place < network.workloads.size(); ++place) {
      nodes[network.workloads[place]].parent =
          owners.size() == network.workloads.size() ? owners[place] : NodeId{};
    }
  }
}

}  // namespace kernlane::timeline
