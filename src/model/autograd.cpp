#include "model/autograd.h"

namespace kernlane {

// Until late 2021 the engine's own range was not there, and the nodes came bare.
bool is_backward(std::string_view name) {
  return name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::") ||
         name.find("Backward") != std::string_view::npos;
}

std::vector<ThreadId> find_autograd_callers(const Trace& trace) {
  AutogradThreads threads;
  threads.add(trace);
  return threads.find_callers(trace);
}

void AutogradThreads::add(const Trace& trace) {
  const Ranges& ranges = trace.ranges;
  by_thread_.resize(trace.threads.size());
  const auto order = [](TimeSpan time) { return std::pair(time.start, -time.end); };
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] != RangeKind::kOperator) continue;
    Operators& its = by_thread_[ranges.thread[range].value];
    const TimeSpan time{ranges.start[range], ranges.end[range]};
    if (its.count++ == 0 || order(time) < order(its.first))
      its = {its.count, time, ranges.name[range]};
  }
}

std::vector<ThreadId> AutogradThreads::find_callers(const Trace& trace) const {
  const Threads& threads = trace.threads;
  const auto count_of = [&](ThreadId thread) {
    return thread.value < by_thread_.size() ? by_thread_[thread.value].count : 0;
  };
  const auto is_worker = [&](ThreadId thread) {
    return count_of(thread) != 0 && is_backward(trace.strings[by_thread_[thread.value].first_name]);
  };

  // The one that ran the forward pass.
  Column<ProcessId, ThreadId> busiest(trace.processes.size(), {});
  for (const ThreadId thread : threads.ids()) {
    ThreadId& so_far = busiest[threads.process[thread]];
    if (count_of(thread) > count_of(so_far) && !is_worker(thread)) so_far = thread;
  }
  std::vector<ThreadId> callers;
  for (const ThreadId thread : threads.ids())
    callers.push_back(is_worker(thread) ? busiest[threads.process[thread]] : ThreadId{});
  return callers;
}

}  // namespace kernlane
