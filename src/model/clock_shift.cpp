#include "model/clock_shift.h"

#include <algorithm>

#include "model/event_tables.h"

namespace kernlane {
namespace {

class Shifter {
 public:
  Shifter(const Trace& trace, std::span<const Nanos> offsets)
      : trace_(trace),
        offsets_(offsets),
        is_uniform_(std::ranges::count(offsets, offsets.front()) == std::ssize(offsets)) {}

  // `owners` says whose each row is. Only where `may_be_never` does that value mean no time.
  template <class RowId, class Owner>
  void shift(Column<RowId, Nanos>& times, const Column<RowId, Owner>& owners,
             bool may_be_never = false) const {
    for (const RowId row : IdRange<RowId>(times.size())) {
      const Nanos offset = offsets_[is_uniform_ ? 0 : source_of(owners[row]).value];
      if (!may_be_never || times[row] != kNever) times[row] = saturating_add(times[row], offset);
    }
  }

  template <class Table, class Owners>
  void shift_spans(Table& table, const Owners& owners) const {
    shift(table.start, owners);
    shift(table.end, owners);
  }

 private:
  SourceId source_of(ProcessId process) const { return trace_.processes.source[process]; }
  SourceId source_of(ThreadId thread) const { return source_of(trace_.threads.process[thread]); }
  SourceId source_of(DeviceId device) const { return source_of(trace_.devices.process[device]); }
  SourceId source_of(CounterId id) const { return source_of(trace_.counters.process[id]); }

  const Trace& trace_;
  std::span<const Nanos> offsets_;
  bool is_uniform_;
};

void keep_within_reach(std::span<SourceClock> clocks) {
  TimeSpan all;
  for (const SourceClock& clock : clocks) all.include(clock.records.shifted(clock.shift));
  for (SourceClock& clock : clocks) clock.shift = std::max(clock.shift, least_shift(all.end));
}

}  // namespace

Nanos least_shift(Nanos latest) { return std::max(latest, kLatest / 2) - kLatest; }

void lend_base_times(std::span<SourceClock> clocks) {
  constexpr Nanos kHour = 3'600'000'000'000;
  const auto lacks_base = [](const SourceClock& clock) { return clock.shift == -event::kTimeBias; };
  for (SourceClock& clock : clocks) {
    if (!lacks_base(clock)) continue;
    const auto lender = std::ranges::find_if(clocks, [&](const SourceClock& other) {
      return other.shift != 0 && !lacks_base(other) && !other.records.empty() &&
             std::abs(other.records.start - clock.records.start) < kHour;
    });
    if (lender != clocks.end()) clock.shift = lender->shift;
  }
  keep_within_reach(clocks);
}

void shift_events(Trace& trace, std::span<const Nanos> offsets) {
  if (std::ranges::count(offsets, 0) == std::ssize(offsets)) return;
  const Shifter shifter(trace, offsets);
  shifter.shift_spans(trace.gpu_ops, trace.gpu_ops.device);
  shifter.shift_spans(trace.api_calls, trace.api_calls.thread);
  shifter.shift_spans(trace.ranges, trace.ranges.thread);
  shifter.shift(trace.replays.capture_time, trace.replays.capture_thread);
}

void shift_rows(Trace& trace, std::span<const Nanos> offsets) {
  if (std::ranges::count(offsets, 0) == std::ssize(offsets)) return;
  shift_events(trace, offsets);
  const Shifter shifter(trace, offsets);
  shifter.shift_spans(trace.gpu_ranges, trace.gpu_ranges.device);
  shifter.shift_spans(trace.syncs, trace.syncs.process);
  shifter.shift_spans(trace.device_events, trace.device_events.process);
  shifter.shift(trace.allocations.start, trace.allocations.process);
  shifter.shift(trace.allocations.end, trace.allocations.process, /*may_be_never=*/true);
  shifter.shift_spans(trace.overheads, trace.overheads.process);
  shifter.shift(trace.samples.time, trace.samples.counter);
}

}  // namespace kernlane
