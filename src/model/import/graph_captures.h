#pragma once

#include <map>
#include <utility>
#include <vector>

#include "model/import/registry.h"
#include "model/meta.h"

namespace kernlane {

// Traces each operation of a replayed graph back to where its node was made. Instantiating a graph
// clones its nodes, so that is the first of a chain of clones.
class GraphCaptures {
 public:
  void add_node(SourceId source, const meta::GraphNode& node, Registry& registry);
  void add_op(ProcessId owner, GpuOpId op, uint64_t node) { ops_.push_back({op, owner, node}); }
  void move_ops_to(Replays& replays);

 private:
  struct Node {
    uint64_t original = 0;
    ThreadId thread;
    Nanos time = 0;
  };
  struct Op {
    GpuOpId op;
    ProcessId owner;
    uint64_t node;
  };

  const Node* first_of_chain(ProcessId owner, uint64_t id) const;

  std::map<std::pair<ProcessId, uint64_t>, Node> nodes_;
  std::vector<Op> ops_;
};

}  // namespace kernlane
