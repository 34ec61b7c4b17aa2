#include "view/timeline/critical_path.h"

namespace kernlane::timeline {

CriticalPath::CriticalPath(const Index& index, const Scope& linked)
    : walk_(walk(linked)),
      records_(index, [this](RecordRef ref) { return walk_.holds(ref); }),
      lane_(walk_.times.make_lane()) {}

void CriticalPath::Walk::add(TimeSpan time, Step step) {
  if (time.duration() == 0) return;
  times.add(time);
  steps.push_back(step);
}

CriticalPath::Step CriticalPath::Walk::mark(const causal::PathStep& step) {
  if (step.op.valid()) {
    ops[step.op.value] = true;
    return Step::kGpuWork;
  }
  if (step.call.valid()) {
    calls[step.call.value] = true;
    return Step::kCall;
  }
  if (!step.range.valid()) return Step::kLatency;
  ranges[step.range.value] = true;
  return Step::kOperator;
}

bool CriticalPath::Walk::holds(RecordRef ref) const {
  const auto is_in = [&](SliceTable table, const std::vector<bool>& marks) {
    return ref.table == table && ref.record < marks.size() && marks[ref.record];
  };
  return is_in(SliceTable::kGpuOps, ops) || is_in(SliceTable::kApiCalls, calls) ||
         is_in(SliceTable::kRanges, ranges);
}

CriticalPath::Walk CriticalPath::walk(const Scope& linked) {
  const causal::Graph graph(linked);
  Walk found{.ops = std::vector<bool>(linked.trace.gpu_ops.size()),
             .calls = std::vector<bool>(linked.trace.api_calls.size()),
             .ranges = std::vector<bool>(linked.trace.ranges.size())};
  std::vector<std::pair<TimeSpan, Step>> steps;
  find_critical_path(graph, causal::HostActivity(linked), [&](const causal::PathStep& step) {
    if (step.time.duration() > 0) steps.emplace_back(step.time, found.mark(step));
  });
  std::ranges::sort(steps, {}, [](const auto& step) { return step.first.start; });

  TimeSpan rest;
  for (const causal::Owner& owner : graph.schedule.owners()) rest.include(owner.span);
  for (const auto& [time, step] : steps) {
    found.add({rest.start, time.start}, Step::kHost);
    found.add(time, step);
    rest.start = time.end;
  }
  found.add(rest, Step::kHost);
  return found;
}

}  // namespace kernlane::timeline
