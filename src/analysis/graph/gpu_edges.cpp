// The edges between GPU operations that need no record of the host's: stream order, collectives,
// and the waits that only the times show.

#include "analysis/graph/draft.h"

namespace kernlane::causal {
namespace {

// A shorter delay is within the spread of launch latencies.
constexpr Nanos kLeastWait = 10'000;
// Work starts about this soon after the work that it waited for, at most.
constexpr Nanos kLongestReaction = 50'000;

// The work of another stream whose end lies nearest to the start of `op`, within `reach`.
GpuOpId find_awaited(const Schedule& schedule, const Owner& owner, GpuOpId op, Nanos reach,
                     bool on_any_device) {
  constexpr size_t kNeighbours = 4;
  const GpuOps& ops = schedule.trace.gpu_ops;
  const TimeSpan time = schedule.time_of(op);
  const size_t ended = schedule.ended_by(owner, time.start);
  GpuOpId nearest;
  for (size_t index = ended - std::min(ended, kNeighbours);
       index < std::min(ended + kNeighbours, owner.by_end.size()); ++index) {
    const GpuOpId other = owner.by_end[index];
    const TimeSpan before = schedule.time_of(other);
    const Nanos distance = std::abs(time.start - before.end);
    if (distance > reach || before.start >= time.start || before.end >= time.end ||
        schedule.lane_of(other) == schedule.lane_of(op) ||
        (!on_any_device && ops.device[other] != ops.device[op]))
      continue;
    nearest = other;
    reach = distance;
  }
  return nearest;
}

}  // namespace

void add_stream_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends) {
  const Graph& graph = draft.graph;
  const auto end_time = [&](GpuOpId op) { return graph.time(graph.end_of(op)); };
  const auto follow = [&](GpuOpId before, GpuOpId op) {
    // Kernels overlap even on one stream. One that ends first did not wait for the other's end.
    const NodeId from =
        end_time(before) > end_time(op) ? graph.start_of(before) : graph.end_of(before);
    draft.add(from, graph.start_of(op), EdgeKind::kStream, owner.pace.queue_gap);
  };
  for (const LaneId lane : owner.lanes) {
    GpuOpId previous;
    GpuOpId latest;
    for (const GpuOpId op : draft.schedule.lane(lane).ops) {
      draft.add(graph.start_of(op), graph.end_of(op), EdgeKind::kWork);
      if (previous.valid()) follow(previous, op);
      if (latest != previous) follow(latest, op);
      if (!latest.valid() || end_time(op) >= end_time(latest)) latest = op;
      previous = op;
    }
    draft.add(graph.end_of(latest), ends.last, EdgeKind::kMeeting);
    if (latest != previous) draft.add(graph.end_of(previous), ends.last, EdgeKind::kMeeting);
  }
}

void add_inferred_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends,
                        bool has_unrecorded_waits) {
  const Graph& graph = draft.graph;
  const Schedule& schedule = draft.schedule;
  for (const GpuOpId op : owner.by_end) {
    const Nanos delay = draft.unexplained_delay(op);
    const bool is_linked = schedule.launch_of(op).valid();
    // Work in a window may well have been launched before it.
    if (!schedule.trace.gpu_ops.launch[op].valid() &&
        !schedule.trace.gpu_ops.launched_by_device[op])
      ++draft.doubts.unlinked_ops;
    if (delay == kLatest) draft.add(ends.first, graph.start_of(op), EdgeKind::kMeeting);
    if (delay < kLeastWait || owner.lanes.size() < 2) continue;
    const bool may_depend = has_unrecorded_waits || !is_linked;
    const GpuOpId awaited =
        find_awaited(schedule, owner, op, std::min(delay / 2, kLongestReaction), may_depend);
    if (!awaited.valid()) continue;
    draft.add(graph.end_of(awaited), graph.start_of(op),
              may_depend ? EdgeKind::kUnrecorded : EdgeKind::kContention, owner.pace.queue_gap);
  }
}

void add_collective_edges(GraphDraft& draft, std::span<const GpuOpId> members) {
  const Graph& graph = draft.graph;
  Nanos last_arrival = kEarliest;
  for (const GpuOpId op : members)
    last_arrival = std::max(last_arrival, graph.time(graph.start_of(op)));
  const NodeId meeting = draft.add_meeting(last_arrival);
  for (const GpuOpId op : members) {
    draft.add(graph.start_of(op), meeting, EdgeKind::kMeeting);
    // The root of a broadcast can leave before the others arrive.
    if (draft.bears_out(meeting, graph.end_of(op)))
      draft.add(meeting, graph.end_of(op), EdgeKind::kPeer);
  }
}

}  // namespace kernlane::causal
