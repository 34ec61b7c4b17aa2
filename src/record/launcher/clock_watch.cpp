#include "record/launcher/clock_watch.h"

#include <cstdlib>

#include "base/durations.h"
#include "model/loss_kinds.h"
#include "model/meta.h"
#include "record/launcher/clocks.h"

namespace kernlane::record {

void ClockWatch::look(Transcriber& into, bool is_last) {
  constexpr Nanos kSmallestStep = kMillisecond;
  constexpr Nanos kSnapshotPeriod = 10 * kSecond;
  // Read again if the launcher was interrupted in between, which would look like a step.
  meta::ClockSnapshot now;
  do {
    now = {.monotonic = read_clock(CLOCK_MONOTONIC)};
    now.realtime = read_clock(CLOCK_REALTIME);
    now.monotonicRaw = read_clock(CLOCK_MONOTONIC_RAW);
  } while (read_clock(CLOCK_MONOTONIC) - now.monotonic > kSmallestStep / 4);

  const Nanos offset = now.realtime - now.monotonic;
  const bool has_stepped = std::abs(offset - offset_.value_or(offset)) > kSmallestStep;
  offset_ = offset;
  if (has_stepped && trace_clock() == CLOCK_REALTIME) into.add_loss(loss::kClockStep);
  if (has_stepped || is_last || now.monotonic >= next_snapshot_) {
    into.writer().add(now);
    next_snapshot_ = now.monotonic + kSnapshotPeriod;
  }
}

}  // namespace kernlane::record
