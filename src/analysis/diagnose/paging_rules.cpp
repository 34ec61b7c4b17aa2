// Unified memory that moves by page faults.

#include <fmt/core.h>

#include "analysis/diagnose/rules.h"
#include "base/key_map.h"
#include "base/units.h"

namespace kernlane::causal {
namespace {

// The driver manages memory in blocks of 2 MiB.
constexpr unsigned kBlockBits = 21;

std::vector<DeviceEventId> list_paging(const Run& run, ProcessId owner) {
  const DeviceEvents& events = run.trace.device_events;
  std::vector<DeviceEventId> list;
  for (const DeviceEventId event : events.ids()) {
    if (is_unified_memory(events.kind[event]) &&
        run.schedule.owning_process(events.process[event]) == owner)
      list.push_back(event);
  }
  std::ranges::stable_sort(list, {}, [&](DeviceEventId event) { return events.start[event]; });
  return list;
}

// A CPU fault has no end of its own. It lasts until the pages that it asked for have arrived.
Coverage cover_host_faults(const DeviceEvents& events, std::span<const DeviceEventId> list,
                           Nanos until) {
  constexpr Nanos kLongestService = 2'000'000;
  IntervalUnion faults;
  std::optional<Nanos> asked;
  for (const DeviceEventId event : list) {
    if (events.start[event] >= until) break;
    if (events.kind[event] == DeviceEventKind::kCpuFault) asked = events.start[event];
    if (events.kind[event] == DeviceEventKind::kDeviceToHost && asked &&
        events.start[event] - *asked <= kLongestService)
      faults.add({*asked, events.end[event]});
  }
  return Coverage(std::move(faults));
}

struct DeviceFaults {
  IntervalUnion all;
  IntervalUnion repeated;  // Of blocks that had left a GPU before.
};

struct Paging {
  std::map<DeviceId, DeviceFaults> faults;
  IntervalUnion uploads;
  int64_t returned_bytes = 0;
  Nanos last_return = kEarliest;
};

Paging sort_out(const DeviceEvents& events, std::span<const DeviceEventId> list) {
  using enum DeviceEventKind;
  Paging paging;
  // When each block first left a GPU.
  tsl::robin_map<uint64_t, Nanos, KeyHash> left;
  for (const DeviceEventId event : list) {
    const DeviceEventKind kind = events.kind[event];
    const TimeSpan time{events.start[event], events.end[event]};
    const uint64_t block = events.address[event] >> kBlockBits;
    const bool has_left = left.contains(block);
    if (kind == kGpuFaults) {
      DeviceFaults& faults = paging.faults[events.device[event]];
      faults.all.add(time);
      if (has_left) faults.repeated.add(time);
    }
    if (kind == kHostToDevice || kind == kDeviceToDevice) {
      paging.uploads.add(time);
      if (has_left) {
        paging.returned_bytes = saturating_add(paging.returned_bytes, events.amount[event]);
        paging.last_return = time.start;
      }
    }
    if (kind == kDeviceToHost || kind == kDeviceToDevice) left.emplace(block, time.start);
  }
  return paging;
}

struct PagingFlaws {
  Flaw thrashing;
  Flaw first_touch;
  int64_t returned_bytes = 0;
};

void spare_kernels(const Run& run, Paging& paging, PagingFlaws& flaws) {
  const Coverage uploads(std::move(paging.uploads));
  for (auto& [device, faults] : paging.faults) {
    if (!device.valid()) continue;
    const Coverage all(std::move(faults.all));
    const Coverage repeated(std::move(faults.repeated));
    for (const GpuOpId op : run.devices()[device.value].ops) {
      if (!run.computes(op)) continue;
      const TimeSpan time = run.schedule.time_of(op);
      const auto spare = [&](Flaw& flaw, Nanos stall) {
        if (stall <= 0) return;
        flaw.replay.set_time(op, std::max<Nanos>(0, run.own_time(op) - stall));
        flaw.add(run.process_of(op), time, stall, run.name_of(op));
      };
      spare(flaws.thrashing, repeated.within(time));
      // A prefetch must still move the pages.
      spare(flaws.first_touch, all.within(time) - repeated.within(time) - uploads.within(time));
    }
  }
}

void spare_host(const Run& run, const Owner& owner, const Coverage& faults, Flaw& flaw) {
  for (const ApiCallId call : owner.calls) {
    const TimeSpan gap = run.graph.gap_before(call);
    if (const Nanos stall = faults.within(gap); stall > 0) {
      flaw.replay.cap_gap_before(call, gap.duration() - stall);
      flaw.add(owner.process, gap, stall, "the host");
    }
  }
}

}  // namespace

Coverage host_faults(const Run& run, ProcessId owner) {
  return cover_host_faults(run.trace.device_events, list_paging(run, owner), kLatest);
}

void find_page_faults(const Run& run, Findings& findings) {
  const DeviceEvents& events = run.trace.device_events;
  PagingFlaws flaws{Flaw(run), Flaw(run)};
  for (const Owner& owner : run.schedule.owners()) {
    const std::vector<DeviceEventId> list = list_paging(run, owner.process);
    if (list.empty()) continue;
    Paging paging = sort_out(events, list);
    spare_kernels(run, paging, flaws);
    spare_host(run, owner, cover_host_faults(events, list, paging.last_return), flaws.thrashing);
    flaws.returned_bytes = saturating_add(flaws.returned_bytes, paging.returned_bytes);
  }
  if (flaws.thrashing.count() != 0) {
    findings.push_back(flaws.thrashing.priced(
        {"unified-memory", "Managed memory moves back and forth",
         fmt::format("{} went back to a GPU after leaving one. Page faults on that memory held up "
                     "{}. The gain is for leaving it on the GPU.",
                     format_bytes(static_cast<double>(flaws.returned_bytes)),
                     flaws.thrashing.describe_names()),
         "Don't touch the data from the host, or another GPU, between kernels. Where both must, "
         "use cudaMemAdvise (SetReadMostly, or SetPreferredLocation with SetAccessedBy), or keep "
         "what is shared in an allocation of its own."}));
  }
  if (flaws.first_touch.count() != 0) {
    findings.push_back(flaws.first_touch.priced(
        {"unified-memory", "Kernels fetch managed memory by page faults",
         fmt::format("Beyond the time that moving the pages took, faults held up {}.",
                     flaws.first_touch.describe_names()),
         "Call cudaMemPrefetchAsync on the data before the first kernel that uses it."}));
  }
}

}  // namespace kernlane::causal
