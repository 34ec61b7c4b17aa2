#pragma once

#include <span>
#include <vector>

#include "model/ranks/alignment.h"

namespace kernlane {

struct Member {
  size_t lane;
  const Exchange* exchange;
  TimeSpan time;  // On the clock of its lane's reference.
};

// Every exchange is in one collective, alone if nothing matches it. Collectives are in the order of
// their first ends. A lane has at most one member in each.
std::vector<std::vector<Member>> match_lanes(std::span<const Lane> lanes,
                                             std::span<const LaneClock> clocks);

// The kernels of each collective that two or more devices took part in, for a trace loaded with
// collective_needs(). Their times can be compared once align_ranks() has run, and even then one may
// seem to end a little before another starts.
std::vector<std::vector<GpuOpId>> match_collectives(const Trace& trace);

}  // namespace kernlane
