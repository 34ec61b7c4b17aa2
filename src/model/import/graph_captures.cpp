#include "model/import/graph_captures.h"

namespace kernlane {

void GraphCaptures::add_node(SourceId source, const meta::GraphNode& node, Registry& registry) {
  // A clone is reported as created too, before or after it is reported as a clone.
  const auto [entry, is_new] =
      nodes_.try_emplace({registry.process(source, node.processId), node.id});
  if (is_new || node.original != 0)
    entry->second = {node.original, registry.thread(source, node.processId, node.threadId),
                     node.time};
}

const GraphCaptures::Node* GraphCaptures::first_of_chain(ProcessId owner, uint64_t id) const {
  constexpr int kLongestChain = 64;  // A damaged file could hold a cycle.
  for (int step = 0; step < kLongestChain; ++step) {
    const auto found = nodes_.find({owner, id});
    if (found == nodes_.end()) break;
    if (found->second.original == 0) return &found->second;
    id = found->second.original;
  }
  return nullptr;
}

void GraphCaptures::move_ops_to(Replays& replays) {
  KeyMap<Key<3>, const Node*> firsts;
  for (const Op& replayed : std::exchange(ops_, {})) {
    const Key<3> key{replayed.owner.value, static_cast<uint32_t>(replayed.node),
                     static_cast<uint32_t>(replayed.node >> 32)};
    if (const Node* first =
            firsts.get(key, [&] { return first_of_chain(replayed.owner, replayed.node); })) {
      replays.append({replayed.op, first->thread, first->time, kNoNumber});
    }
  }
}

}  // namespace kernlane
