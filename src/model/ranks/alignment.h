#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/ranks/lanes.h"

namespace kernlane {

struct LaneClock {
  // The lane on whose clock this one is put. Lanes that no collectives connect have different ones.
  size_t reference = 0;
  Nanos offset = 0;  // How far its clock is ahead of that one.
  Nanos error = 0;
};

// One for each lane. A reference is the lowest rank among those that it serves.
std::vector<LaneClock> find_clocks(std::span<const Lane> lanes);

// What was done to the clocks, and what could not be. Nothing if there is only one.
std::vector<std::string> describe_clocks(std::span<const Lane> lanes,
                                         std::span<const LaneClock> clocks);

// What to add to the times of sources, by clock_of().
using ClockShifts = std::map<std::string, Nanos>;
ClockShifts shifts_for(std::span<const Lane> lanes, std::span<const LaneClock> clocks);
// Moves the rows, the sources' spans and the trace's span.
void shift_sources(Trace& trace, const ClockShifts& shifts);
void shift_lanes(std::span<Lane> lanes, const ClockShifts& shifts);

// Puts the sources of a trace, loaded with collective_needs(), on one clock. Returns
// describe_clocks(). A trace that has one clock costs nothing.
std::vector<std::string> align_ranks(Trace& trace);

}  // namespace kernlane
