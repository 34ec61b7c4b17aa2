#include "analysis/steps/loop_events.h"

#include <algorithm>

#include "base/key_map.h"
#include "base/search.h"

namespace kernlane {
namespace {

uint32_t content_of(StringId name) { return static_cast<uint32_t>(KeyHash()(name.value + 1ULL)); }

// A graph's nodes run in any order, so contents are summed.
struct Launched {
  uint32_t content = 0;
  float kernel_time = 0;
  bool has_kernel = false;
  bool has_work = false;

  void add(const GpuOps& ops, GpuOpId op) {
    content += content_of(ops.name[op]);
    has_work = true;
    if (ops.kind[op] != OpKind::kKernel && ops.kind[op] != OpKind::kGraph) return;
    has_kernel = true;
    kernel_time += static_cast<float>(ops.end[op] - ops.start[op]);
  }
};

void add_calls(const Trace& trace, const Column<ApiCallId, Launched>& launched,
               const std::vector<bool>& is_linked, std::vector<std::vector<LoopEvent>>& events) {
  const ApiCalls& calls = trace.api_calls;
  KeyMap<uint32_t, bool> waiting_names;
  for (const ApiCallId call : calls.ids()) {
    const ProcessId process = trace.threads.process[calls.thread[call]];
    if (!is_linked[process.value]) continue;
    const Launched& work = launched[call];
    const StringId name = calls.name[call];
    const bool waits = !work.has_kernel && waiting_names.get(name.value, [&] {
      const std::string_view text = trace.strings[name];
      return text.find("Synchronize") != std::string_view::npos || text.ends_with("Memcpy");
    });
    if (!work.has_work && !waits) continue;
    events[process.value].push_back({.host = {calls.start[call], calls.end[call]},
                                     .thread = calls.thread[call],
                                     .content = work.has_work ? work.content : content_of(name),
                                     .kernel_time = work.kernel_time,
                                     .has_kernel = work.has_kernel,
                                     .waits = waits});
  }
}

}  // namespace

LoopEvents::LoopEvents(std::vector<LoopEvent> events) : events_(std::move(events)) {
  const auto start_of = [](const LoopEvent& event) { return event.host.start; };
  if (!std::ranges::is_sorted(events_, {}, start_of))
    std::ranges::stable_sort(events_, {}, start_of);
  double kernels = 0;
  double time = 0;
  for (const LoopEvent& event : events_) {
    kernels += event.has_kernel ? 1 : 0;
    time += event.kernel_time + (event.has_kernel ? 1.0 : 0.0);
  }
  shares_.reserve(events_.size() + 1);
  shares_.push_back(0);
  for (const LoopEvent& event : events_) {
    double share = 0;
    if (kernels == 0) share = 1 / static_cast<double>(events_.size());
    if (event.has_kernel) share = ((1 / kernels) + ((event.kernel_time + 1.0) / time)) / 2;
    shares_.push_back(shares_.back() + share);
  }
}

size_t LoopEvents::count_before(Nanos time, size_t guess) const {
  return partition_near(all(), std::min(guess, events_.size()),
                        [&](const LoopEvent& event) { return event.host.start < time; });
}

std::vector<bool> find_linked_processes(const Trace& trace) {
  const GpuOps& ops = trace.gpu_ops;
  std::vector<int64_t> surplus(trace.processes.size());
  for (const GpuOpId op : ops.ids()) {
    if (!ops.launched_by_device[op])
      surplus[trace.devices.process[ops.device[op]].value] += ops.launch[op].valid() ? 1 : -1;
  }
  std::vector<bool> is_linked;
  is_linked.reserve(surplus.size());
  for (const int64_t count : surplus) is_linked.push_back(count > 0);
  return is_linked;
}

std::vector<LoopEvents> list_loop_events(const Trace& trace) {
  const GpuOps& ops = trace.gpu_ops;
  const std::vector<bool> is_linked = find_linked_processes(trace);
  std::vector<std::vector<LoopEvent>> events(trace.processes.size());
  Column<ApiCallId, Launched> launched(trace.api_calls.size(), {});
  for (const GpuOpId op : ops.ids()) {
    if (ops.launched_by_device[op]) continue;
    const ProcessId process = trace.devices.process[ops.device[op]];
    if (!is_linked[process.value]) {
      Launched work;
      work.add(ops, op);
      events[process.value].push_back({.host = {ops.start[op], ops.end[op]},
                                       .content = work.content,
                                       .kernel_time = work.kernel_time,
                                       .has_kernel = work.has_kernel});
    } else if (ops.launch[op].valid()) {
      launched[ops.launch[op]].add(ops, op);
    }
  }
  add_calls(trace, launched, is_linked, events);
  std::vector<LoopEvents> lists;
  lists.reserve(events.size());
  for (std::vector<LoopEvent>& of_process : events) lists.emplace_back(std::move(of_process));
  return lists;
}

}  // namespace kernlane
