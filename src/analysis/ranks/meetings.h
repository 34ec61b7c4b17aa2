#pragma once

// The collectives of a job on one clock: who came when, and who waited.

#include <span>
#include <string>
#include <vector>

#include "analysis/scope.h"
#include "model/ranks/collectives.h"

namespace kernlane {

// By DeviceId. Clocks are aligned on every kernel, and filters only choose which are counted.
struct Traffic {
  std::vector<Lane> lanes;
  std::vector<std::vector<GpuOpId>> left_out;  // In rising order.
};

// `lanes` are those of the scope's trace.
Traffic choose_traffic(const Scope& scope, std::vector<Lane> lanes);

// One GPU's part in a collective.
struct Arrival {
  DeviceId device;
  const Errand* errand;
  TimeSpan time;
  bool is_chosen;
  Nanos waiting = 0;   // For the last to arrive.
  Nanos lateness = 0;  // After the median arrival, if the clocks' errors cannot explain that.
};

// In the order of their starts, so the last came last.
using Meeting = std::vector<Arrival>;

// Points into the traffic.
struct Meetings {
  explicit Meetings(const Traffic& traffic);

  std::vector<LaneClock> clocks;
  std::vector<Meeting> all;  // Those with a chosen arrival, by their first ends.
  // On the clocks, the missing ranks, and what could not be matched.
  std::vector<std::string> caveats(const Scope& scope, const Traffic& traffic) const;
};

}  // namespace kernlane
