#pragma once

// A graph while its edges are being found. CUDA's rules propose each edge, and the recorded times
// must bear it out.

#include "analysis/graph/graph.h"

namespace kernlane::causal {

// How far a GPU's times can stray from each other and from the host's.
inline constexpr Nanos kClockTolerance = 20'000;

class GraphDraft {
 public:
  explicit GraphDraft(Graph& built);

  const Graph& graph;
  const Schedule& schedule;
  GraphDoubts& doubts;

  NodeId add_meeting(Nanos time);
  // `usual` is the lag when nothing else holds the node up.
  void add(NodeId from, NodeId to, EdgeKind kind, Nanos usual = 0);

  bool bears_out(NodeId from, NodeId to) const {
    return graph.time(from) - graph.time(to) <= kClockTolerance;
  }
  // By how much the start of the work follows all that its edges so far explain.
  Nanos unexplained_delay(GpuOpId op) const { return delays_[op]; }

  // Groups the edges by the node that they go into.
  void finish();

 private:
  struct Edge {
    NodeId from;
    NodeId to;
    int32_t usual;
    EdgeKind kind;
  };

  Graph& built_;
  Buffer<Edge> edges_;
  Column<GpuOpId, Nanos> delays_;
};

// An owner's first and last instants.
struct OwnerEnds {
  NodeId first;
  NodeId last;
};

void add_host_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends);
void add_stream_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends);
// Last, for the work that the other edges leave unexplained.
void add_inferred_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends,
                        bool has_unrecorded_waits);
void add_collective_edges(GraphDraft& draft, std::span<const GpuOpId> members);

}  // namespace kernlane::causal
