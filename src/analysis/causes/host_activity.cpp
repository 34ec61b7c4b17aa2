#include "analysis/causes/host_activity.h"

#include <map>

#include "analysis/steps/range_names.h"

namespace kernlane::causal {
namespace {

using Segment = HostActivity::Segment;

bool is_computing(RangeKind kind) {
  return kind == RangeKind::kOperator || kind == RangeKind::kLayer;
}

// Of ranges that overlap without nesting, the later one counts as the inner.
std::vector<Segment> flatten(const Ranges& ranges, std::span<const RangeId> order,
                             bool only_computing) {
  std::vector<Segment> segments;
  std::vector<RangeId> open;
  Nanos reached = kEarliest;
  const auto advance = [&](Nanos time) {
    for (; !open.empty(); open.pop_back()) {
      const Nanos end = std::min(ranges.end[open.back()], time);
      if (end > reached) segments.push_back({{std::exchange(reached, end), end}, open.back()});
      if (ranges.end[open.back()] > time) break;
    }
    reached = time;
  };
  for (const RangeId range : order) {
    if (only_computing && !is_computing(ranges.kind[range])) continue;
    advance(ranges.start[range]);
    open.push_back(range);
  }
  advance(kLatest);
  return segments;
}

std::span<const Segment> touching(std::span<const Segment> segments, TimeSpan time) {
  const auto first = std::ranges::partition_point(
      segments, [&](const Segment& segment) { return segment.time.end <= time.start; });
  return {first, std::partition_point(first, segments.end(), [&](const Segment& segment) {
            return segment.time.start < time.end;
          })};
}

}  // namespace

HostActivity::HostActivity(const Scope& scope)
    : trace_(scope.trace), threads_(trace_.threads.size()), busiest_(trace_.processes.size()) {
  const Ranges& ranges = trace_.ranges;
  for (const RangeId range : ranges.ids()) {
    if (ranges.end[range] > ranges.start[range])
      threads_[ranges.thread[range].value].ranges.push_back(range);
  }
  std::vector<Nanos> longest(busiest_.size());
  for (const ThreadId id : trace_.threads.ids()) {
    Thread& thread = threads_[id.value];
    std::ranges::sort(thread.ranges, [&](RangeId one, RangeId other) {
      return std::tuple(ranges.start[one], ranges.end[other], one) <
             std::tuple(ranges.start[other], ranges.end[one], other);
    });
    thread.innermost = flatten(ranges, thread.ranges, false);
    thread.computing = flatten(ranges, thread.ranges, true);
    Nanos total = 0;
    for (const Segment& segment : thread.computing) total += segment.time.duration();
    if (const ProcessId process = trace_.threads.process[id]; total > longest[process.value]) {
      longest[process.value] = total;
      busiest_[process.value] = id;
    }
  }
}

std::string_view HostActivity::plain_name(RangeId range) const {
  const std::string_view name = without_operator_numbers(trace_.strings[trace_.ranges.name[range]]);
  if (trace_.ranges.kind[range] != RangeKind::kRange) return name;
  const std::string_view stem = without_trailing_number(name);
  return stem.empty() ? name : stem;
}

std::string_view HostActivity::name_of(ThreadId id, TimeSpan time) const {
  const Thread& thread = threads_[id.value];
  const Ranges& ranges = trace_.ranges;
  const auto start_of = [&](RangeId range) { return ranges.start[range]; };
  std::map<std::string_view, Nanos> inside;
  auto next = std::ranges::lower_bound(thread.ranges, time.start, {}, start_of);
  while (next != thread.ranges.end() && ranges.start[*next] < time.end) {
    const RangeId range = *next++;
    if (ranges.end[range] > time.end) continue;
    inside[plain_name(range)] += ranges.end[range] - ranges.start[range];
    next = std::ranges::lower_bound(next, thread.ranges.end(), ranges.end[range], {}, start_of);
  }
  const auto most =
      std::ranges::max_element(inside, {}, [](const auto& entry) { return entry.second; });
  if (most != inside.end() && most->second >= time.duration() / 3) return most->first;
  const Nanos middle = time.start + (time.duration() / 2);
  const std::span<const Segment> around =
      touching(thread.innermost, {middle, saturating_add(middle, 1)});
  return around.empty() ? std::string_view() : plain_name(around.front().range);
}

std::span<const Segment> HostActivity::computing(ThreadId thread, TimeSpan time) const {
  return touching(threads_[thread.value].computing, time);
}

}  // namespace kernlane::causal
