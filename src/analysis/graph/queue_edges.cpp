#include "analysis/graph/queue_edges.h"

#include "analysis/graph/queues.h"

namespace kernlane::causal {
namespace {

// A call returns about this soon after the work that it waited for, at most.
constexpr Nanos kLongestWakeUp = 100'000;
// With less work than this pending, a slow launch is not waiting for room in the driver's queue.
constexpr size_t kDeepQueue = 32;

class CallSweep {
 public:
  CallSweep(GraphDraft& draft, const StreamRecords& records, const Owner& owner)
      : draft_(draft),
        graph_(draft.graph),
        schedule_(draft.schedule),
        trace_(draft.schedule.trace),
        records_(records),
        owner_(owner),
        queues_(draft, records, owner) {}

  void run() {
    std::vector<std::pair<Nanos, GpuOpId>> unlinked;
    for (const GpuOpId op : owner_.by_end) {
      if (!schedule_.launch_of(op).valid()) unlinked.emplace_back(queued_by(op), op);
    }
    std::ranges::sort(unlinked, std::greater<>());
    for (const ApiCallId call : owner_.calls) {
      for (; !unlinked.empty() && unlinked.back().first <= trace_.api_calls.start[call];
           unlinked.pop_back())
        push(unlinked.back().second);
      call_ = call;
      awaited_until_ = schedule_.time_of(call).start;
      if (!schedule_.ops_of(call).empty()) {
        launch();
      } else if (schedule_.launches_later_work(call)) {
        await_room();
        ++pushed_;
      }
      act();
    }
    queues_.finish();
  }

 private:
  // Work is known to be in its stream once it has started, or was launched before the window.
  Nanos queued_by(GpuOpId op) const {
    const ApiCallId call = trace_.gpu_ops.launch[op];
    const bool is_earlier = call.valid() && trace_.api_calls.start[call] < schedule_.span().start;
    return is_earlier ? trace_.api_calls.start[call] : trace_.gpu_ops.start[op];
  }

  void push(GpuOpId op) {
    queues_.push(op);
    ++pushed_;
  }

  GpuOpId& last_launched() { return last_launched_[trace_.api_calls.thread[call_].value]; }
  uint32_t correlation() const { return trace_.api_calls.correlation[call_]; }

  // Whether the call returned only when the copy was done. From pageable memory it returns a little
  // earlier, when the last piece has been staged.
  bool blocks_on(GpuOpId op) const {
    const CallRole role = schedule_.role_of(call_);
    if (role != CallRole::kBlockingCopy && role != CallRole::kAsyncCopy) return false;
    const Transfer transfer = schedule_.transfer_of(op);
    if (transfer.direction == Direction::kNone ||
        (role == CallRole::kAsyncCopy && !transfer.is_pageable))
      return false;
    const Nanos returned = schedule_.time_of(call_).end;
    const TimeSpan copy = schedule_.time_of(op);
    if (transfer.direction == Direction::kToHost) return copy.end - returned <= kClockTolerance;
    return returned - copy.start > copy.duration() / 2;
  }

  void launch() {
    const std::span<const GpuOpId> ops = schedule_.ops_of(call_);
    const Pace& pace = owner_.pace;
    // A blocking copy first waits for its stream, even if it is small enough to be staged whole.
    if (schedule_.role_of(call_) == CallRole::kBlockingCopy &&
        schedule_.transfer_of(ops.front()).direction != Direction::kNone)
      await(queues_.tail(queues_.of_op(ops.front())), false);
    bool blocks = false;
    for (const GpuOpId op : ops) {
      if (blocks_on(op)) {
        draft_.add(Graph::start_of(call_), graph_.start_of(op), EdgeKind::kStaging,
                   pace.launch_cost + pace.launch_latency);
        draft_.add(graph_.end_of(op), Graph::end_of(call_), EdgeKind::kWait);
        blocks = true;
      } else {
        draft_.add(Graph::end_of(call_), graph_.start_of(op), EdgeKind::kLaunch,
                   pace.launch_latency);
      }
    }
    if (!blocks) await_room();
    for (const GpuOpId op : ops) push(op);
    if (ops.size() > 1) order_graph(ops);
    last_launched() =
        *std::ranges::max_element(ops, {}, [&](GpuOpId op) { return trace_.gpu_ops.end[op]; });
  }

  // No trace has a graph's edges. Each node is taken to follow the one that ended last before it.
  void order_graph(std::span<const GpuOpId> ops) {
    const auto end_of = [&](GpuOpId op) { return trace_.gpu_ops.end[op]; };
    std::vector<GpuOpId> by_end(ops.begin(), ops.end());
    std::ranges::stable_sort(by_end, {}, end_of);
    for (const GpuOpId op : ops) {
      const auto after = std::ranges::upper_bound(by_end, trace_.gpu_ops.start[op], {}, end_of);
      if (after == by_end.begin()) continue;
      const GpuOpId before = *std::prev(after);
      if (schedule_.lane_of(before) != schedule_.lane_of(op) &&
          trace_.gpu_ops.start[before] < trace_.gpu_ops.start[op])
        draft_.add(graph_.end_of(before), graph_.start_of(op), EdgeKind::kGraph,
                   owner_.pace.queue_gap);
    }
  }

  // The work that ended last during the call, if it was launched before.
  GpuOpId last_ended() const {
    const TimeSpan time = schedule_.time_of(call_);
    const size_t ended = schedule_.ended_by(owner_, time.end);
    if (ended == 0) return {};
    const GpuOpId op = owner_.by_end[ended - 1];
    const ApiCallId launch = schedule_.launch_of(op);
    const bool is_earlier = !launch.valid() || schedule_.time_of(launch).start < time.start;
    return is_earlier && schedule_.time_of(op).end > time.start ? op : GpuOpId{};
  }

  void await_room() {
    const TimeSpan time = schedule_.time_of(call_);
    const Nanos cost = owner_.pace.launch_cost;
    if (time.duration() <= cost + (cost / 2) ||
        pushed_ < schedule_.ended_by(owner_, time.start) + kDeepQueue)
      return;
    if (const GpuOpId op = last_ended(); op.valid())
      draft_.add(graph_.end_of(op), Graph::end_of(call_), EdgeKind::kQueueFull, cost);
  }

  void await(NodeId node, bool is_certain) {
    if (!node.valid()) return;
    if (draft_.bears_out(node, Graph::end_of(call_))) {
      draft_.add(node, Graph::end_of(call_), EdgeKind::kWait);
      awaited_until_ = std::max(awaited_until_, graph_.time(node));
    } else if (is_certain) {
      ++draft_.doubts.contradictions;
    }
  }

  // A synchronisation that the known edges leave long in returning waited for something else.
  void await_by_times() {
    const Nanos returned = schedule_.time_of(call_).end;
    if (returned - awaited_until_ <= kClockTolerance) return;
    const GpuOpId op = last_ended();
    if (op.valid() && schedule_.time_of(op).end > awaited_until_ &&
        returned - schedule_.time_of(op).end <=
            std::max(kLongestWakeUp, (returned - awaited_until_) / 10))
      await(graph_.end_of(op), false);
  }

  void await_device(SyncId sync) {
    DeviceId device = sync.valid() ? trace_.syncs.device[sync] : DeviceId{};
    if (!device.valid() && last_launched().valid()) device = trace_.gpu_ops.device[last_launched()];
    await(queues_.all_done(device, Graph::end_of(call_)), false);
  }

  void await_stream(SyncId sync) {
    if (const QueueId queue = queue_of(sync); queue.valid())
      return await(queues_.tail(queue), true);
    ++draft_.doubts.unrecorded_syncs;
    if (last_launched().valid()) await(graph_.end_of(last_launched()), false);
  }

  QueueId queue_of(SyncId sync) {
    const StreamId stream = sync.valid() ? trace_.syncs.stream[sync] : StreamId{};
    return stream.valid() ? queues_.of_stream(trace_.streams.number[stream]) : QueueId{};
  }

  void record_event() {
    const auto record = records_.event_record(owner_.process, correlation());
    if (!record) return;
    const NodeId tail = queues_.tail(queues_.of_stream(record->stream));
    by_record_[correlation()] = tail;
    if (record->event != kNoNumber) by_event_[record->event] = tail;
  }

  // Null if the trace does not say.
  const NodeId* event_of(SyncId sync) const {
    if (!sync.valid()) return nullptr;
    const auto recorded = by_record_.find(trace_.syncs.event_correlation[sync]);
    if (recorded != by_record_.end()) return &recorded->second;
    const auto named = by_event_.find(trace_.syncs.event[sync]);
    return named != by_event_.end() ? &named->second : nullptr;
  }

  void act() {
    using enum CallRole;
    const CallRole role = schedule_.role_of(call_);
    if (role == kEventRecord) return record_event();
    if (role == kFree || role == kTeardown) return await_device({});
    if (role != kStreamWait && !is_sync(role)) return;

    const SyncId sync = records_.sync(owner_.process, correlation());
    const NodeId* event = event_of(sync);
    if (role == kStreamWait) {
      const QueueId queue = queue_of(sync);
      if (queue.valid() && event != nullptr) return queues_.wait_for(queue, *event);
      ++draft_.doubts.unrecorded_stream_waits;
      return;
    }
    if (role == kDeviceSync) {
      await_device(sync);
    } else if (role == kStreamSync) {
      await_stream(sync);
    } else if (event != nullptr) {
      await(*event, true);
    } else {
      ++draft_.doubts.unrecorded_syncs;
    }
    await_by_times();
  }

  GraphDraft& draft_;
  const Graph& graph_;
  const Schedule& schedule_;
  const Trace& trace_;
  const StreamRecords& records_;
  const Owner& owner_;
  Queues queues_;
  size_t pushed_ = 0;
  tsl::robin_map<uint64_t, GpuOpId, KeyHash> last_launched_;  // By thread.
  // What an event stands for, by the correlation id of its record and by its number.
  tsl::robin_map<uint64_t, NodeId, KeyHash> by_record_;
  tsl::robin_map<uint64_t, NodeId, KeyHash> by_event_;
  ApiCallId call_;
  Nanos awaited_until_ = 0;
};

}  // namespace

void add_queue_edges(GraphDraft& draft, const StreamRecords& records, const Owner& owner) {
  CallSweep(draft, records, owner).run();
}

}  // namespace kernlane::causal
