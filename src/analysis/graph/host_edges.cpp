// The order of calls on each thread, and from thread to thread.

#include <map>

#include "analysis/graph/draft.h"
#include "analysis/statistics.h"

namespace kernlane::causal {
namespace {

struct Thread {
  bool launches = false;
  ApiCallId last;
};

using Threads = std::map<ThreadId, Thread>;

Threads list_threads(const Schedule& schedule, const Owner& owner) {
  Threads threads;
  for (const ApiCallId call : owner.calls)
    threads[schedule.trace.api_calls.thread[call]].launches |= !schedule.ops_of(call).empty();
  return threads;
}

// A thread that is silent for longer than this while another works is taken to wait for that one.
Nanos longest_own_gap(const Schedule& schedule, const Owner& owner) {
  constexpr Nanos kLeast = 100'000;
  constexpr Nanos kTimesMedian = 8;
  constexpr size_t kMostSamples = 100'000;
  std::map<ThreadId, Nanos> last_ends;
  std::vector<Nanos> gaps;
  for (const ApiCallId call : owner.calls) {
    const TimeSpan time = schedule.time_of(call);
    const auto [last, is_new] = last_ends.try_emplace(schedule.trace.api_calls.thread[call]);
    if (!is_new) gaps.push_back(std::clamp<Nanos>(time.start - last->second, 0, INT32_MAX));
    last->second = time.end;
    if (gaps.size() == kMostSamples) break;
  }
  if (gaps.empty()) return kLeast;
  return std::max(kLeast, kTimesMedian * static_cast<Nanos>(percentile_of(gaps, 50)));
}

// The call that ended last before a time that only moves forward.
class LastEnded {
 public:
  explicit LastEnded(const Schedule& schedule) : schedule_(schedule) {}

  void add(ApiCallId call) {
    running_.emplace_back(schedule_.time_of(call).end, call);
    std::ranges::push_heap(running_, std::greater<>());
  }
  ApiCallId before(Nanos time) {
    while (!running_.empty() && running_.front().first <= time) {
      last_ = running_.front().second;
      std::ranges::pop_heap(running_, std::greater<>());
      running_.pop_back();
    }
    return last_;
  }

 private:
  const Schedule& schedule_;
  std::vector<std::pair<Nanos, ApiCallId>> running_;
  ApiCallId last_;
};

}  // namespace

void add_host_edges(GraphDraft& draft, const Owner& owner, OwnerEnds ends) {
  const Schedule& schedule = draft.schedule;
  const Graph& graph = draft.graph;
  Threads threads = list_threads(schedule, owner);
  const bool any_launches =
      std::ranges::any_of(threads, [](const auto& entry) { return entry.second.launches; });
  const Nanos longest_gap = threads.size() > 1 ? longest_own_gap(schedule, owner) : kLatest;
  LastEnded ended(schedule);
  for (const ApiCallId call : owner.calls) {
    Thread& thread = threads[schedule.trace.api_calls.thread[call]];
    const NodeId start = Graph::start_of(call);
    // A thread that only polls, as NCCL's watchdog does, would hold every replay to its own clock.
    if (any_launches && !thread.launches && graph.time(start) > owner.working.start) continue;

    const NodeId previous = thread.last.valid() ? Graph::end_of(thread.last) : ends.first;
    draft.add(previous, start, EdgeKind::kThread);
    draft.add(start, Graph::end_of(call), EdgeKind::kCall);
    const ApiCallId other = ended.before(graph.time(start));
    if (other.valid() && graph.time(start) - graph.time(previous) > longest_gap &&
        graph.time(Graph::end_of(other)) > graph.time(previous)) {
      draft.add(Graph::end_of(other), start, EdgeKind::kHandOff);
      ++draft.doubts.hand_offs;
    }
    ended.add(call);
    thread.last = call;
  }
  for (const auto& [id, thread] : threads) {
    if (thread.last.valid()) draft.add(Graph::end_of(thread.last), ends.last, EdgeKind::kThread);
  }
  draft.add(ends.first, ends.last, EdgeKind::kThread);
}

}  // namespace kernlane::causal
