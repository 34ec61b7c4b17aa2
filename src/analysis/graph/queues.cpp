#include "analysis/graph/queues.h"

namespace kernlane::causal {

using Mode = StreamRecords::Mode;

Queues::Queues(GraphDraft& draft, const StreamRecords& records, const Owner& owner)
    : draft_(draft), owner_(owner) {
  const Streams& streams = draft.schedule.trace.streams;
  for (const LaneId lane : owner.lanes) {
    const QueueId id = of_lane_[lane.value] = QueueId::at(queues_.size());
    Queue& queue = queues_.emplace_back();
    const StreamId stream = draft.schedule.lane(lane).stream;
    if (!stream.valid()) continue;
    of_number_.emplace(streams.number[stream], id);
    queue.mode = records.mode_of(owner.process, streams.number[stream]);
    queue.context = streams.context[stream];
  }
}

QueueId Queues::of_stream(uint32_t number) {
  const auto [entry, is_new] = of_number_.emplace(number, QueueId::at(queues_.size()));
  if (is_new) queues_.emplace_back();
  return entry->second;
}

void Queues::push(GpuOpId op) {
  const Graph& graph = draft_.graph;
  const QueueId id = of_op(op);
  Queue& queue = queues_[id.value];
  for (const NodeId event : queue.awaited) {
    if (draft_.bears_out(event, graph.start_of(op))) {
      draft_.add(event, graph.start_of(op), EdgeKind::kEvent, owner_.pace.queue_gap);
    } else {
      ++draft_.doubts.contradictions;
    }
  }
  queue.awaited.clear();
  if (queue.mode != Mode::kNonBlocking && owner_.lanes.size() > 1) order_with_default(id, op);
  if (!queue.tail.valid() || graph.time(graph.end_of(op)) >= graph.time(queue.tail))
    queue.tail = graph.end_of(op);
  if (const DeviceId device = draft_.schedule.trace.gpu_ops.device[op];
      std::exchange(queue.unsynchronised_on, device) != device)
    unsynchronised_[device].push_back(id);
}

// The default stream waits for every blocking stream of its context, and each of those for it.
void Queues::order_with_default(QueueId id, GpuOpId op) {
  const NodeId start = draft_.graph.start_of(op);
  Queue& queue = queues_[id.value];
  Context& context = contexts_[queue.context];
  const auto propose = [&](NodeId from, QueueId other) {
    default_edges_.push_back({from, start, other});
    // Both times are the GPU's own, so even a small overlap tells.
    constexpr Nanos kRounding = 1'000;
    if (draft_.graph.time(from) - draft_.graph.time(start) > kRounding)
      queues_[other.value].overlaps_default = true;
  };
  if (queue.mode == Mode::kDefault) {
    for (const QueueId other : std::exchange(context.unseen_by_default, {})) {
      propose(queues_[other.value].tail, other);
      queues_[other.value].is_unseen_by_default = false;
    }
    context.default_work = draft_.graph.end_of(op);
    return;
  }
  if (std::exchange(queue.seen_default_work, context.default_work) != context.default_work)
    propose(context.default_work, id);
  if (!std::exchange(queue.is_unseen_by_default, true)) context.unseen_by_default.push_back(id);
}

void Queues::wait_for(QueueId queue, NodeId event) {
  if (event.valid()) queues_[queue.value].awaited.push_back(event);
}

NodeId Queues::tail(QueueId id) {
  Queue& queue = queues_[id.value];
  if (queue.awaited.empty()) return queue.tail;
  if (queue.tail.valid()) queue.awaited.push_back(queue.tail);
  queue.tail = meet(queue.awaited);
  // Its next work waits for the same.
  queue.awaited.assign(1, queue.tail);
  return queue.tail;
}

// Each answer follows the one before, so it holds even in a replay without the earlier call.
NodeId Queues::all_done(DeviceId device, NodeId returned) {
  NodeId& done = all_done_[device];
  std::vector<NodeId> tails;
  for (const QueueId id : std::exchange(unsynchronised_[device], {})) {
    Queue& queue = queues_[id.value];
    queue.unsynchronised_on = {};
    if (draft_.bears_out(queue.tail, returned)) tails.push_back(queue.tail);
  }
  if (tails.empty()) return done;
  if (done.valid() && owner_.lanes.size() > 1) tails.push_back(done);
  return done = meet(tails);
}

NodeId Queues::meet(std::span<const NodeId> nodes) {
  if (nodes.size() == 1) return nodes.front();
  Nanos time = kEarliest;
  for (const NodeId node : nodes) time = std::max(time, draft_.graph.time(node));
  const NodeId meeting = draft_.add_meeting(time);
  for (const NodeId node : nodes) draft_.add(node, meeting, EdgeKind::kMeeting);
  return meeting;
}

// Most traces do not say which streams block. One that ever overlaps the default stream does not.
void Queues::finish() {
  for (const DefaultEdge& edge : default_edges_) {
    if (!queues_[edge.other.value].overlaps_default)
      draft_.add(edge.from, edge.to, EdgeKind::kDefaultStream, owner_.pace.queue_gap);
  }
}

}  // namespace kernlane::causal
