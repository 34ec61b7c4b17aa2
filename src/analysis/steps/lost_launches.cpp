#include "analysis/steps/lost_launches.h"

#include <algorithm>

#include "analysis/steps/loop_events.h"

namespace kernlane {

LostLaunches::LostLaunches(const Trace& trace)
    : trace_(trace), is_linked_(find_linked_processes(trace)), calls_(trace.processes.size()) {
  const ApiCalls& calls = trace.api_calls;
  for (const ApiCallId call : calls.ids()) {
    if (calls.correlation[call] != 0)
      calls_[trace.threads.process[calls.thread[call]].value].push_back(call);
  }
  const auto id_of = [&](ApiCallId call) { return calls.correlation[call]; };
  for (std::vector<ApiCallId>& of_process : calls_) {
    if (!std::ranges::is_sorted(of_process, {}, id_of))
      std::ranges::stable_sort(of_process, {}, id_of);
  }
}

std::optional<Nanos> LostLaunches::time_of(GpuOpId op) const {
  const GpuOps& ops = trace_.gpu_ops;
  const ApiCalls& calls = trace_.api_calls;
  const ProcessId process = trace_.devices.process[ops.device[op]];
  if (ops.correlation[op] == 0) return ops.start[op];
  const std::vector<ApiCallId>& known = calls_[process.value];
  const auto next = std::ranges::upper_bound(
      known, ops.correlation[op], {}, [&](ApiCallId call) { return calls.correlation[call]; });
  if (next == known.begin() && is_linked_[process.value]) return std::nullopt;
  return next == known.end() ? ops.start[op] : std::min(ops.start[op], calls.start[*next]);
}

}  // namespace kernlane
