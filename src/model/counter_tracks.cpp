// Lays out counters and memory in use.

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <tuple>

#include "model/names.h"
#include "model/tracks.h"

namespace kernlane {
namespace {

using Point = CounterTrack::Point;

std::string series_name(const Trace& trace, CounterId counter, uint16_t core, Sampling sampling) {
  const Counters& counters = trace.counters;
  std::string name(trace.strings[counters.name[counter]]);
  if (counters.max_uid[counter] > counters.uid[counter]) name += fmt::format(", core {}", core);
  if (sampling != Sampling::kPeriodic) name += fmt::format(", {}", name_of(sampling));
  const RuntimeId runtime = counters.runtime[counter];
  if (runtime.valid() && trace.runtimes.number[runtime] != 0)
    name += fmt::format(", runtime {}", trace.runtimes.number[runtime]);
  return name;
}

void add_samples(const Trace& trace, std::vector<CounterTrack>& tracks) {
  const Samples& samples = trace.samples;
  const Counters& counters = trace.counters;
  std::map<std::tuple<CounterId, uint16_t, Sampling>, std::vector<Point>> series;
  for (const SampleId id : samples.ids()) {
    if (!std::isfinite(samples.value[id])) continue;
    series[{samples.counter[id], samples.core[id], samples.sampling[id]}].push_back(
        {samples.time[id], samples.value[id]});
  }
  for (auto& [key, points] : series) {
    const auto [counter, core, sampling] = key;
    std::ranges::stable_sort(points, {}, &Point::time);
    tracks.push_back({counters.process[counter], counters.device[counter],
                      series_name(trace, counter, core, sampling),
                      std::string(trace.strings[counters.unit[counter]]), std::move(points)});
  }
}

// The running total of changes, with one point for each time.
std::vector<Point> accumulate(std::vector<Point> changes) {
  std::ranges::stable_sort(changes, {}, &Point::time);
  std::vector<Point> totals;
  double total = 0;
  for (const Point& change : changes) {
    if (totals.empty() || totals.back().time != change.time) totals.push_back({change.time, 0});
    totals.back().value = total += change.value;
  }
  return totals;
}

void add_memory(const Trace& trace, std::vector<CounterTrack>& tracks) {
  const Allocations& all = trace.allocations;
  std::map<std::tuple<ProcessId, DeviceId, MemoryKind>, std::vector<Point>> changes;
  for (const AllocationId id : all.ids()) {
    // A window holds allocations that outlast it, which must not stretch the timeline.
    std::vector<Point>& list = changes[{all.process[id], all.device[id], all.kind[id]}];
    const Nanos first = trace.span.empty() ? all.start[id] : trace.span.start;
    const auto bytes = static_cast<double>(all.bytes[id]);
    list.push_back({std::max(all.start[id], first), bytes});
    if (all.end[id] <= trace.span.end) list.push_back({std::max(all.end[id], first), -bytes});
  }
  for (auto& [key, list] : changes) {
    const auto [process, device, kind] = key;
    tracks.push_back({process, device, fmt::format("{} memory in use", name_of(kind)), "bytes",
                      accumulate(std::move(list))});
  }
}

}  // namespace

std::vector<CounterTrack> lay_out_counters(const Trace& trace) {
  std::vector<CounterTrack> tracks;
  add_samples(trace, tracks);
  add_memory(trace, tracks);
  std::map<std::tuple<ProcessId, DeviceId, std::string>, size_t> namesakes;
  for (CounterTrack& track : tracks) {
    const size_t count = ++namesakes[{track.process, track.device, track.name}];
    if (count > 1) track.name += fmt::format(" #{}", count);
  }
  return tracks;
}

}  // namespace kernlane
