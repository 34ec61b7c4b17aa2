#include "analysis/steps/step_work.h"

#include <algorithm>

#include "analysis/intervals.h"

namespace kernlane {
namespace {

// When a process had work on a GPU.
class BusyTime {
 public:
  explicit BusyTime(std::vector<TimeSpan> stretches) : stretches_(std::move(stretches)) {
    sums_.reserve(stretches_.size() + 1);
    sums_.push_back(0);
    for (const TimeSpan stretch : stretches_) sums_.push_back(sums_.back() + stretch.duration());
  }

  Nanos during(TimeSpan time) const { return before(time.end) - before(time.start); }

 private:
  Nanos before(Nanos time) const {
    const auto begun = static_cast<size_t>(
        std::ranges::lower_bound(stretches_, time, {}, &TimeSpan::start) - stretches_.begin());
    return begun == 0 ? 0 : sums_[begun] - TimeSpan{time, stretches_[begun - 1].end}.duration();
  }

  std::vector<TimeSpan> stretches_;
  std::vector<Nanos> sums_;
};

}  // namespace

std::vector<StepWork> measure_work(const Scope& scope, const Steps& steps) {
  const Trace& trace = scope.trace;
  const GpuOps& ops = trace.gpu_ops;
  std::vector<StepWork> all(steps.all().size());
  std::vector<IntervalUnion> unions(trace.processes.size());
  for (const GpuOpId op : ops.ids()) {
    if (!scope.has_place_of(op)) continue;
    unions[trace.devices.process[ops.device[op]].value].add({ops.start[op], ops.end[op]});
    if (const StepId step = steps.of(op); step.valid())
      all[step.value].launched.add({1, ops.end[op] - ops.start[op]});
  }
  std::vector<BusyTime> busy;
  busy.reserve(unions.size());
  for (IntervalUnion& of_process : unions) busy.emplace_back(of_process.take_stretches());
  for (size_t index = 0; index < all.size(); ++index) {
    const Step& step = steps.all()[index];
    all[index].busy = busy[step.process.value].during(step.time);
  }
  return all;
}

}  // namespace kernlane
