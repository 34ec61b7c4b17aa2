#include "analysis/busy.h"

#include <algorithm>
#include <tuple>

#include "analysis/intervals.h"

namespace kernlane {

std::vector<DeviceUse> device_use(const Scope& scope) {
  const Trace& trace = scope.trace;
  const GpuOps& ops = trace.gpu_ops;
  const TimeSpan window = scope.span();
  struct Work {
    IntervalUnion times;
    int64_t operations = 0;
  };
  std::vector<Work> work(trace.devices.size());
  scope.gpu_ops().for_each([&](GpuOpId op) {
    Work& on_device = work[ops.device[op].value];
    on_device.times.add({ops.start[op], ops.end[op]});
    ++on_device.operations;
  });

  std::vector<DeviceUse> uses;
  for (const DeviceId device : trace.devices.ids()) {
    const ProcessId process = trace.devices.process[device];
    if (!scope.has_process(process) || !scope.has_device(device)) continue;
    const TimeSpan span =
        trace.sources[trace.processes.source[process].value].span.clipped_to(window);
    TimeSpan active;
    Nanos busy = 0;
    for (const TimeSpan stretch : work[device.value].times.take_stretches()) {
      active.include(stretch.clipped_to(span));
      busy += stretch.clipped_to(span).duration();
    }
    uses.push_back(
        {device, work[device.value].operations, span.duration(), active.duration(), busy});
  }
  std::ranges::sort(uses, {}, [&](const DeviceUse& use) {
    return std::tuple(use.operations == 0, trace.devices.process[use.device],
                      trace.devices.ordinal[use.device]);
  });
  return uses;
}

}  // namespace kernlane
