#include "view/timeline/critical_path.h"

#include <ranges>

#include "analysis/graph/graph.h"

namespace kernlane::timeline {

CriticalPath::CriticalPath(const Index& index, const Scope& linked)
    : walk_(walk(linked)),
      records_(index, [this](RecordRef ref) { return walk_.holds(ref); }),
      lane_(walk_.times.make_lane()) {}

bool CriticalPath::Walk::holds(RecordRef ref) const {
  if (ref.table == SliceTable::kGpuOps) return ref.record < ops.size() && ops[ref.record];
  return ref.table == SliceTable::kApiCalls && ref.record < calls.size() && calls[ref.record];
}

CriticalPath::Walk CriticalPath::walk(const Scope& linked) {
  using causal::Graph;
  const Graph graph(linked);
  Walk found{.ops = std::vector<bool>(linked.trace.gpu_ops.size()),
             .calls = std::vector<bool>(linked.trace.api_calls.size())};
  const auto mark = [&](causal::EdgeId edge, causal::NodeId node) {
    using enum causal::EdgeKind;
    switch (edge.valid() ? graph.kind(edge) : kMeeting) {
      case kWork:
      case kPeer:
        found.ops[graph.op_at(node).value] = true;
        return Step::kGpuWork;
      case kStaging:
        node = graph.from(edge);
        [[fallthrough]];
      case kCall:
      case kWait:
      case kQueueFull:
        found.calls[graph.call_at(node).value] = true;
        return Step::kCall;
      default:
        return graph.op_at(node).valid() ? Step::kLatency : Step::kHost;
    }
  };

  TimeSpan program;
  for (const causal::Owner& owner : graph.schedule.owners()) program.include(owner.span);
  std::vector<std::pair<TimeSpan, Step>> backwards;
  graph.walk_back(Graph::kLast, graph.time(Graph::kFirst),
                  [&](causal::EdgeId edge, causal::NodeId node, TimeSpan time) {
                    time = time.clipped_to(program);
                    if (time.duration() > 0) backwards.emplace_back(time, mark(edge, node));
                    return true;
                  });
  for (const auto& [time, step] : std::views::reverse(backwards)) {
    found.times.add(time);
    found.steps.push_back(step);
  }
  return found;
}

}  // namespace kernlane::timeline
