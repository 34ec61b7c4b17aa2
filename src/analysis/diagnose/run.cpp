#include "analysis/diagnose/run.h"

#include <fmt/core.h>

#include <map>

#include "model/communication.h"

namespace kernlane::causal {

Needs Run::needs() {
  Needs needs = GpuLimits::needs(Graph::needs(steps_needs()));
  needs.shapes = needs.row_counts = true;
  return needs;
}

Run::Run(const Scope& chosen)
    : scope(chosen),
      trace(chosen.trace),
      graph(chosen),
      schedule(graph.schedule),
      activity(chosen),
      steps(chosen),
      limits(chosen),
      communication_(communication_names(trace)) {
  list_launchers();
  list_devices();
  is_pytorch_ =
      std::ranges::find(trace.ranges.kind, RangeKind::kOperator) != trace.ranges.kind.end() ||
      std::ranges::any_of(trace.kernel_names, [&](StringId id) {
        const std::string_view name = trace.strings[id];
        return name.starts_with("_ZN2at6native") || name.starts_with("void at::native");
      });
}

void Run::list_launchers() {
  for (const Owner& owner : schedule.owners()) {
    working_.include(owner.working);
    TimeSpan& loop = loops_.emplace_back();
    std::map<ThreadId, size_t> indexes;
    for (const ApiCallId call : owner.calls) {
      if (schedule.ops_of(call).empty()) continue;
      loop.include(schedule.time_of(call));
      const ThreadId thread = trace.api_calls.thread[call];
      if (indexes.try_emplace(thread, launchers_.size()).second)
        launchers_.push_back({&owner, thread});
    }
    for (const ApiCallId call : owner.calls) {
      if (const auto found = indexes.find(trace.api_calls.thread[call]); found != indexes.end())
        launchers_[found->second].calls.push_back(call);
    }
  }
}

void Run::list_devices() {
  const GpuOps& ops = trace.gpu_ops;
  devices_.resize(trace.devices.size());
  // In the order of their ends they are nearly sorted already.
  for (const Owner& owner : schedule.owners()) {
    for (const GpuOpId op : owner.by_end) devices_[ops.device[op].value].ops.push_back(op);
  }
  const auto start_of = [&](GpuOpId op) { return ops.start[op]; };
  for (DeviceWork& device : devices_) {
    if (!std::ranges::is_sorted(device.ops, {}, start_of))
      std::ranges::stable_sort(device.ops, {}, start_of);
    IntervalUnion computing;
    for (const GpuOpId op : device.ops) {
      if (computes(op)) computing.add(schedule.time_of(op));
    }
    device.computing = Coverage(std::move(computing));
  }
}

std::string Run::describe(DeviceId device) const {
  const ProcessId process = trace.devices.process[device];
  if (const uint32_t rank = trace.processes.rank[process];
      rank != kNoNumber && trace.processes.size() > 1)
    return fmt::format("rank {}", rank);
  const std::string gpu = fmt::format("GPU {}", trace.devices.ordinal[device]);
  if (scope.has_several_origins())
    return fmt::format("{} of {}", gpu, trace.sources[trace.processes.source[process].value].name);
  if (schedule.owners().size() > 1 && trace.processes.pid[process] != kNoNumber)
    return fmt::format("{} of process {}", gpu, trace.processes.pid[process]);
  return fmt::format("GPU {}", trace.devices.ordinal[device]);
}

}  // namespace kernlane::causal
