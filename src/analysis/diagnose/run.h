#pragma once

#include <string>
#include <vector>

#include "analysis/causes/host_activity.h"
#include "analysis/diagnose/coverage.h"
#include "analysis/graph/graph.h"
#include "analysis/metrics/occupancy.h"
#include "analysis/steps/steps.h"

namespace kernlane::causal {

// A thread that gives the GPU work.
struct Launcher {
  const Owner* owner;
  ThreadId thread;
  std::vector<ApiCallId> calls;  // By start.
};

struct DeviceWork {
  std::vector<GpuOpId> ops;  // By start.
  Coverage computing;        // Any kernel or graph, but for those that communicate.
};

// The run as every rule sees it.
class Run {
 public:
  static Needs needs();

  explicit Run(const Scope& chosen);

  const Scope& scope;
  const Trace& trace;
  const Graph graph;
  const Schedule& schedule;
  const HostActivity activity;
  const Steps steps;
  const GpuLimits limits;

  std::span<const Launcher> launchers() const { return launchers_; }
  // By DeviceId.
  std::span<const DeviceWork> devices() const { return devices_; }
  // From the first launch to the end of the last GPU work. Empty if there is none.
  TimeSpan working() const { return working_; }
  // From the owner's first launch to its last: what lies outside is set-up and clean-up.
  TimeSpan loop_of(const Owner& owner) const {
    return loops_[static_cast<size_t>(&owner - schedule.owners().data())];
  }

  bool is_kernel(GpuOpId op) const { return trace.gpu_ops.kind[op] == OpKind::kKernel; }
  bool communicates(GpuOpId op) const { return communication_[trace.gpu_ops.name[op].value]; }
  bool computes(GpuOpId op) const {
    return trace.gpu_ops.kind[op] == OpKind::kGraph || (is_kernel(op) && !communicates(op));
  }
  ProcessId process_of(GpuOpId op) const { return schedule.owner_of(op).process; }
  Nanos own_time(GpuOpId op) const { return graph.own_time(graph.end_of(op)); }
  Nanos own_time(ApiCallId call) const { return graph.own_time(Graph::end_of(call)); }
  std::string_view name_of(ApiCallId call) const {
    return trace.strings[trace.api_calls.name[call]];
  }
  std::string_view name_of(GpuOpId op) const { return trace.strings[scope.shown_name(op)]; }
  // "rank 3", "GPU 1 of process 4242" or "GPU 1".
  std::string describe(DeviceId device) const;
  // Whether PyTorch wrote the trace or marked its operators, so that remedies can be in its terms.
  bool is_pytorch() const { return is_pytorch_; }

 private:
  void list_launchers();
  void list_devices();

  std::vector<bool> communication_;
  std::vector<Launcher> launchers_;
  std::vector<DeviceWork> devices_;
  std::vector<TimeSpan> loops_;
  TimeSpan working_;
  bool is_pytorch_ = false;
};

}  // namespace kernlane::causal
