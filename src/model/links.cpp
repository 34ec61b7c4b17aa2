#include "model/links.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/key_map.h"
#include "base/parallel.h"

namespace kernlane {
namespace {

// Finds the calls of one source by correlation id. CUPTI counts them up from 1, so an array nearly
// always serves; a hash map takes over if they lie far apart.
class CallIndex {
 public:
  void expect(uint32_t correlation) {
    lowest_ = std::min(lowest_, correlation);
    highest_ = std::max(highest_, correlation);
    ++count_;
  }

  void prepare() {
    constexpr size_t kMostSlotsPerCall = 8;
    const size_t slots = count_ == 0 ? 0 : size_t{highest_} - lowest_ + 1;
    if (slots <= count_ * kMostSlotsPerCall) dense_ = Buffer<ApiCallId>(slots, ApiCallId{});
  }

  ApiCallId& place(uint32_t correlation) {
    return dense_.empty() ? sparse_[correlation] : dense_[correlation - lowest_];
  }

  ApiCallId find(uint32_t correlation) const {
    if (correlation < lowest_ || correlation > highest_) return {};
    if (!dense_.empty()) return dense_[correlation - lowest_];
    const auto found = sparse_.find(correlation);
    return found == sparse_.end() ? ApiCallId{} : found->second;
  }

 private:
  uint32_t lowest_ = UINT32_MAX;
  uint32_t highest_ = 0;
  size_t count_ = 0;
  Buffer<ApiCallId> dense_;
  tsl::robin_map<uint32_t, ApiCallId, KeyHash> sparse_;
};

// Calls visit(index, first, end) for each run of calls that one thread made.
template <class Visit>
void for_each_run(const Trace& trace, std::vector<CallIndex>& indexes, const Visit& visit) {
  const auto& threads = trace.api_calls.thread;
  for (size_t first = 0, end = 0; first < threads.size(); first = end) {
    const ThreadId thread = threads[ApiCallId::at(first)];
    while (end < threads.size() && threads[ApiCallId::at(end)] == thread) ++end;
    visit(indexes[trace.processes.source[trace.threads.process[thread]].value], first, end);
  }
}

std::vector<CallIndex> index_calls(const Trace& trace) {
  const ApiCalls& calls = trace.api_calls;
  std::vector<CallIndex> indexes(trace.sources.size());
  for_each_run(trace, indexes, [&](CallIndex& index, size_t first, size_t end) {
    for (size_t row = first; row < end; ++row) {
      if (const uint32_t correlation = calls.correlation[ApiCallId::at(row)])
        index.expect(correlation);
    }
  });
  for (CallIndex& index : indexes) index.prepare();
  for_each_run(trace, indexes, [&](CallIndex& index, size_t first, size_t end) {
    for (size_t row = first; row < end; ++row) {
      const ApiCallId call = ApiCallId::at(row);
      if (calls.correlation[call] == 0) continue;
      ApiCallId& known = index.place(calls.correlation[call]);
      if (!known.valid() || calls.start[call] < calls.start[known]) known = call;
    }
  });
  return indexes;
}

struct Launch {
  ThreadId thread;
  Nanos start;
  auto operator<=>(const Launch&) const = default;
};

}  // namespace

void link_launches(Trace& trace) {
  constexpr size_t kOpsPerTask = size_t{1} << 18;
  const std::vector<CallIndex> indexes = index_calls(trace);
  GpuOps& ops = trace.gpu_ops;
  const size_t count = ops.size();
  ops.launch.resize(count);
  std::atomic<int64_t> skewed{0};
  parallel_for((count + kOpsPerTask - 1) / kOpsPerTask, [&](size_t task) {
    int64_t skewed_here = 0;
    for (size_t row = task * kOpsPerTask; row < std::min(count, (task + 1) * kOpsPerTask); ++row) {
      const GpuOpId op = GpuOpId::at(row);
      const SourceId source = trace.processes.source[trace.devices.process[ops.device[op]]];
      const ApiCallId call = indexes[source.value].find(ops.correlation[op]);
      ops.launch[op] = call;
      if (call.valid() && ops.start[op] < trace.api_calls.start[call]) ++skewed_here;
    }
    skewed += skewed_here;
  });
  trace.losses.add(loss::kClockSkew, skewed);
}

void link_ranges(Trace& trace) {
  Ranges& ranges = trace.ranges;
  if (ranges.size() == 0) return;
  const GpuOps& ops = trace.gpu_ops;
  std::vector<std::pair<Launch, GpuOpId>> launches;
  for (const GpuOpId op : ops.ids()) {
    if (const ApiCallId call = ops.launch[op]; call.valid()) {
      launches.push_back({{trace.api_calls.thread[call], trace.api_calls.start[call]}, op});
    }
  }
  const auto launch_of = &std::pair<Launch, GpuOpId>::first;
  std::ranges::stable_sort(launches, {}, launch_of);
  for (const auto& launch : launches) trace.launch_order.push_back(launch.second);

  for (const RangeId range : ranges.ids()) {
    if (ranges.kind[range] == RangeKind::kMark) continue;
    const ThreadId thread = ranges.thread[range];
    const auto first =
        std::ranges::lower_bound(launches, Launch{thread, ranges.start[range]}, {}, launch_of);
    const auto end = std::ranges::upper_bound(first, launches.end(),
                                              Launch{thread, ranges.end[range]}, {}, launch_of);
    ranges.first_launch[range] = static_cast<uint32_t>(first - launches.begin());
    ranges.end_launch[range] = static_cast<uint32_t>(end - launches.begin());
  }
}

}  // namespace kernlane
