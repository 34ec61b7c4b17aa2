#include "analysis/busy.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace kernlane {
namespace {

// Operations whose starts ascend, as those of one stream do.
struct Run {
  Nanos start;  // Of `next`.
  const GpuOpId* next;
  const GpuOpId* end;

  bool operator>(const Run& other) const { return start > other.start; }
};

std::vector<Run> find_runs(const GpuOps& ops, std::span<const GpuOpId> list) {
  std::vector<Run> runs;
  for (auto first = list.begin(); first != list.end();) {
    const auto end = std::ranges::is_sorted_until(first, list.end(), {},
                                                  [&](GpuOpId op) { return ops.start[op]; });
    runs.push_back({ops.start[*first], std::to_address(first), std::to_address(end)});
    first = end;
  }
  std::ranges::sort(runs, std::greater<>());
  return runs;
}

// Merges the runs where they lie. Only those under way are in the heap, so it stays as small as the
// number of busy streams, and nothing is copied or sorted but the runs themselves.
void measure(const GpuOps& ops, std::span<const GpuOpId> list, TimeSpan span, TimeSpan& covered,
             DeviceUse& use) {
  std::vector<Run> waiting = find_runs(ops, list);
  if (waiting.empty() || span.empty()) return;
  std::priority_queue<Run, std::vector<Run>, std::greater<>> under_way;
  const auto next_start = [&] {
    return std::min(waiting.empty() ? kLatest : waiting.back().start,
                    under_way.empty() ? kLatest : under_way.top().start);
  };
  if (covered.empty()) covered.start = covered.end = std::max(next_start(), span.start);
  Nanos covered_to = covered.end;
  Nanos busy = 0;
  while (!waiting.empty() || !under_way.empty()) {
    const bool is_new = !waiting.empty() && waiting.back().start == next_start();
    Run run = is_new ? waiting.back() : under_way.top();
    is_new ? waiting.pop_back() : under_way.pop();
    // An operation that starts in time already covered opens no gap, so it need not wait its turn.
    for (const Nanos turn_ends = next_start(); run.next != run.end; ++run.next) {
      run.start = ops.start[*run.next];
      if (run.start > std::max(turn_ends, covered_to)) break;
      const Nanos end = std::min(ops.end[*run.next], span.end);
      busy += std::max<Nanos>(0, end - std::max(run.start, covered_to));
      covered_to = std::max(covered_to, end);
    }
    if (run.next != run.end) under_way.push(run);
  }
  covered.end = covered_to;
  use.busy += busy;
  use.active = covered.duration();
}

}  // namespace

BusyTime::BusyTime(const Scope& scope) : scope_(scope) {
  for (const DeviceId device : scope.trace.devices.ids()) {
    const ProcessId process = scope.trace.devices.process[device];
    if (scope.has_process(process) && scope.has_device(device))
      uses_.push_back({device, 0, scope.duration_of(process)});
  }
  covered_.resize(uses_.size());
}

void BusyTime::add() {
  const Trace& trace = scope_.trace;
  std::vector<Buffer<GpuOpId>> work(trace.devices.size());
  scope_.gpu_ops().for_each(
      [&](GpuOpId op) { work[trace.gpu_ops.device[op].value].push_back(op); });
  for (size_t place = 0; DeviceUse & use : uses_) {
    const Buffer<GpuOpId>& list = work[use.device.value];
    use.operations += std::ssize(list);
    measure(trace.gpu_ops, list, scope_.span_of(trace.devices.process[use.device]),
            covered_[place++], use);
  }
}

std::vector<DeviceUse> BusyTime::uses() const {
  std::vector<DeviceUse> uses = uses_;
  sort_uses(scope_.trace, uses);
  return uses;
}

void sort_uses(const Trace& trace, std::vector<DeviceUse>& uses) {
  std::ranges::sort(uses, {}, [&](const DeviceUse& use) {
    return std::tuple(use.operations == 0, trace.devices.process[use.device],
                      trace.devices.ordinal[use.device]);
  });
}

}  // namespace kernlane
