#include "analysis/metrics/launch_index.h"

#include <algorithm>
#include <tuple>

namespace kernlane {

LaunchIndex::LaunchIndex(const Trace& trace) : trace_(trace) {
  const GpuOps& ops = trace.gpu_ops;
  for (const GpuOpId op : ops.ids()) {
    // A kernel that another launched has that one's id, and is counted in with it.
    if (ops.kind[op] == OpKind::kKernel && !ops.launched_by_device[op]) kernels_.push_back(op);
  }
  std::ranges::sort(kernels_, {}, [&](GpuOpId op) {
    return std::tuple(launch_of(op), name_of(op), ops.start[op], op);
  });
}

LaunchIndex::Launch LaunchIndex::launch_of(GpuOpId op) const {
  const GpuOps& ops = trace_.gpu_ops;
  return {trace_.processes.source[trace_.devices.process[ops.device[op]]], ops.correlation[op]};
}

LaunchIndex::Launch LaunchIndex::launch_of(ApiCallId call) const {
  const ApiCalls& calls = trace_.api_calls;
  return {trace_.processes.source[trace_.threads.process[calls.thread[call]]],
          calls.correlation[call]};
}

GpuOpId LaunchIndex::kernel(SourceId source, uint32_t correlation, std::string_view name,
                            size_t place) const {
  if (correlation == 0) return {};
  auto found = std::ranges::equal_range(kernels_, Launch{source, correlation}, {},
                                        [&](GpuOpId op) { return launch_of(op); });
  if (found.size() > 1 && !name.empty())
    found = std::ranges::equal_range(found, name, {}, [&](GpuOpId op) { return name_of(op); });
  return place < found.size() ? found[static_cast<ptrdiff_t>(place)] : GpuOpId{};
}

ApiCallId LaunchIndex::call(SourceId source, uint32_t correlation) {
  if (correlation == 0) return {};
  const auto launch = [&](ApiCallId call) { return launch_of(call); };
  if (calls_.empty()) {
    for (const ApiCallId call : trace_.api_calls.ids()) calls_.push_back(call);
    std::ranges::stable_sort(calls_, {}, launch);
  }
  const auto found = std::ranges::equal_range(calls_, Launch{source, correlation}, {}, launch);
  return found.empty() ? ApiCallId{} : found.front();
}

}  // namespace kernlane
