#include "model/autograd.h"

namespace kernlane {
namespace {

struct Operators {
  size_t count = 0;
  RangeId first;
};

}  // namespace

// Until late 2021 the engine's own range was not there, and the nodes came bare.
bool is_backward(std::string_view name) {
  return name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::") ||
         name.find("Backward") != std::string_view::npos;
}

std::vector<ThreadId> find_autograd_callers(const Trace& trace) {
  const Ranges& ranges = trace.ranges;
  const Threads& threads = trace.threads;
  Column<ThreadId, Operators> operators(threads.size(), {});
  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] != RangeKind::kOperator) continue;
    auto& [count, first] = operators[ranges.thread[range]];
    const auto order = [&](RangeId id) { return std::pair(ranges.start[id], -ranges.end[id]); };
    if (count++ == 0 || order(range) < order(first)) first = range;
  }
  const auto is_worker = [&](ThreadId thread) {
    const Operators& its = operators[thread];
    return its.count != 0 && is_backward(trace.strings[ranges.name[its.first]]);
  };

  // The one that ran the forward pass.
  Column<ProcessId, ThreadId> busiest(trace.processes.size(), {});
  for (const ThreadId thread : threads.ids()) {
    ThreadId& so_far = busiest[threads.process[thread]];
    if (operators[thread].count > (so_far.valid() ? operators[so_far].count : 0) &&
        !is_worker(thread))
      so_far = thread;
  }
  std::vector<ThreadId> callers;
  for (const ThreadId thread : threads.ids())
    callers.push_back(is_worker(thread) ? busiest[threads.process[thread]] : ThreadId{});
  return callers;
}

}  // namespace kernlane
