#include "record/armnn/clock_map.h"

#include <algorithm>
#include <cmath>

#include "record/launcher/clocks.h"

namespace kernlane::record {

ClockMap::ClockMap(clockid_t clock) : clock_(clock), trace_clock_(trace_clock()) {
  if (clock_ == trace_clock_) knots_.push_back({0, 0});
  extend();
}

void ClockMap::extend() {
  constexpr size_t kMostKnots = 65536;
  constexpr Nanos kUndisturbed = 2000;
  if (clock_ == trace_clock_) return;
  // The trace's clock is read between two readings of this one. The narrowest such pair counts.
  Knot best{};
  Nanos narrowest = kLatest;
  for (int attempt = 0; attempt < 2 || (attempt < 8 && narrowest > kUndisturbed); ++attempt) {
    const Nanos before = read_clock(clock_);
    const Nanos on_trace = read_clock(trace_clock_);
    const Nanos width = read_clock(clock_) - before;
    if (width >= narrowest) continue;
    narrowest = width;
    best = {before + (width / 2), on_trace - before - (width / 2)};
  }
  // Real time can be set back.
  while (!knots_.empty() && knots_.back().time >= best.time) knots_.pop_back();
  if (knots_.size() == kMostKnots) knots_.pop_front();
  knots_.push_back(best);
}

Nanos ClockMap::convert(Nanos time) const {
  const auto after = std::ranges::upper_bound(knots_, time, {}, &Knot::time);
  if (after == knots_.begin()) return saturating_add(time, after->offset);
  const Knot& before = *std::prev(after);
  if (after == knots_.end()) return saturating_add(time, before.offset);
  const double share =
      static_cast<double>(time - before.time) / static_cast<double>(after->time - before.time);
  return time + before.offset +
         std::llround(share * static_cast<double>(after->offset - before.offset));
}

}  // namespace kernlane::record
