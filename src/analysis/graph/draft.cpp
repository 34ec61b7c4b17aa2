#include "analysis/graph/draft.h"

#include <numeric>

namespace kernlane::causal {

GraphDraft::GraphDraft(Graph& built)
    : graph(built),
      schedule(built.schedule),
      doubts(built.doubts_),
      built_(built),
      delays_(schedule.trace.gpu_ops.size(), kLatest) {
  const auto add_instants = [&](TimeSpan time) {
    built_.times_.push_back(time.start);
    built_.times_.push_back(time.end);
  };
  add_instants(schedule.span());
  for (const ApiCallId call : schedule.trace.api_calls.ids()) add_instants(schedule.time_of(call));
  for (const GpuOpId op : schedule.trace.gpu_ops.ids()) add_instants(schedule.time_of(op));
}

NodeId GraphDraft::add_meeting(Nanos time) {
  built_.times_.push_back(time);
  return NodeId::at(built_.times_.size() - 1);
}

void GraphDraft::add(NodeId from, NodeId to, EdgeKind kind, Nanos usual) {
  usual = std::clamp<Nanos>(usual, INT32_MIN, INT32_MAX);
  edges_.push_back({from, to, static_cast<int32_t>(usual), kind});
  if (const GpuOpId op = graph.op_at(to); op.valid() && to == graph.start_of(op))
    delays_[op] = std::min(delays_[op], saturating_add(graph.time(to) - graph.time(from), -usual));
}

void GraphDraft::finish() {
  Buffer<uint32_t>& firsts = built_.first_edges_;
  firsts = {graph.node_count() + 2, 0};
  for (const Edge& edge : edges_) ++firsts[edge.to.value + 2];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  built_.froms_.resize(edges_.size());
  built_.kinds_.resize(edges_.size());
  built_.lags_.resize(edges_.size());
  for (const Edge& edge : edges_) {
    const EdgeId id{firsts[edge.to.value + 1]++};
    built_.froms_[id] = edge.from;
    built_.kinds_[id] = edge.kind;
    built_.lags_[id] = edge.usual;
  }
  edges_ = {};
}

}  // namespace kernlane::causal
