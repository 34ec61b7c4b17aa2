#pragma once

// An owner's streams as the host has filled them so far, while its calls are gone through in order.

#include <map>
#include <vector>

#include "analysis/graph/draft.h"
#include "analysis/graph/stream_records.h"

namespace kernlane::causal {

using QueueId = Id<struct QueueTag>;

class Queues {
 public:
  Queues(GraphDraft& draft, const StreamRecords& records, const Owner& owner);

  QueueId of_op(GpuOpId op) const { return of_lane_.at(draft_.schedule.lane_of(op).value); }
  // A stream without work still passes waits on to its events.
  QueueId of_stream(uint32_t number);

  // Adds the edges from the events that its stream waits for, and those of the default stream.
  void push(GpuOpId op);
  void wait_for(QueueId queue, NodeId event);
  // When all that it has been given is done. None if it has been given nothing.
  NodeId tail(QueueId id);
  // When all the device's work is done, but for any that outlasts the call that ends at `returned`.
  NodeId all_done(DeviceId device, NodeId returned);

  void finish();

 private:
  struct Queue {
    StreamRecords::Mode mode = StreamRecords::Mode::kNonBlocking;
    uint32_t context = kNoNumber;
    NodeId tail;
    std::vector<NodeId> awaited;
    DeviceId unsynchronised_on;
    NodeId seen_default_work;
    bool is_unseen_by_default = false;
    bool overlaps_default = false;
  };
  struct Context {
    NodeId default_work;
    std::vector<QueueId> unseen_by_default;
  };
  struct DefaultEdge {
    NodeId from;
    NodeId to;
    QueueId other;
  };

  void order_with_default(QueueId id, GpuOpId op);
  NodeId meet(std::span<const NodeId> nodes);

  GraphDraft& draft_;
  const Owner& owner_;
  std::vector<Queue> queues_;
  tsl::robin_map<uint64_t, QueueId, KeyHash> of_lane_;
  tsl::robin_map<uint64_t, QueueId, KeyHash> of_number_;
  std::map<uint32_t, Context> contexts_;
  std::map<DeviceId, std::vector<QueueId>> unsynchronised_;
  std::map<DeviceId, NodeId> all_done_;
  std::vector<DefaultEdge> default_edges_;
};

}  // namespace kernlane::causal
