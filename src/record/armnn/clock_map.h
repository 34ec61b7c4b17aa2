#pragma once

#include <ctime>
#include <deque>

#include "base/time.h"

namespace kernlane::record {

// Converts times of one clock to the trace's, along straight lines between readings of both. The
// clocks run at different rates, so one offset would drift, and a new offset for each packet would
// make jumps inside a layer.
class ClockMap {
 public:
  explicit ClockMap(clockid_t clock);

  // Reads both clocks. Times up to now then keep their conversion.
  void extend();
  Nanos convert(Nanos time) const;

 private:
  struct Knot {
    Nanos time;
    Nanos offset;
  };

  clockid_t clock_;
  clockid_t trace_clock_;
  std::deque<Knot> knots_;
};

// The clocks that a client may stamp its records with.
struct HostClocks {
  void extend() {
    for (ClockMap* map : {&raw, &monotonic, &realtime}) map->extend();
  }

  ClockMap raw{CLOCK_MONOTONIC_RAW};
  ClockMap monotonic{CLOCK_MONOTONIC};
  ClockMap realtime{CLOCK_REALTIME};
};

}  // namespace kernlane::record
