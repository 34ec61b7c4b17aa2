#pragma once

#include "analysis/graph/graph.h"

namespace kernlane::causal {

// The graph with changes made, to see when the run would then have ended.
class Replay {
 public:
  explicit Replay(const Graph& graph) : graph_(graph) {}

  // These times are as Graph::own_time() gives them: without waits.
  void set_time(GpuOpId op, Nanos time) { set_own_time(graph_.end_of(op), time); }
  void set_time(ApiCallId call, Nanos time) { set_own_time(Graph::end_of(call), time); }
  void scale_time(GpuOpId op, double factor);
  // The call no longer waits for the GPU.
  void drop_waits(ApiCallId call);
  // The host's time before the call is at most this.
  void cap_gap_before(ApiCallId call, Nanos most);
  // The work starts as soon after its launch as is usual, and at most `gap` after earlier work.
  void start_promptly(GpuOpId op, Nanos gap);
  // These take no time and wait for nothing of their own. The order of the rest stays.
  void remove(ApiCallId call);
  void remove(GpuOpId op);

  Nanos span() const;
  Nanos gain() const { return lags_.empty() ? 0 : graph_.schedule.span().duration() - span(); }

 private:
  void set_own_time(NodeId end, Nanos time);
  Nanos& lag(EdgeId edge);

  const Graph& graph_;
  Column<EdgeId, Nanos> lags_;  // Copied at the first change.
};

Nanos scaled(Nanos time, double factor);

}  // namespace kernlane::causal
