#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/ranks/breakdown.h"
#include "analysis/ranks/meetings.h"

namespace kernlane {

// How one GPU fared in its collectives.
struct Standing {
  Breakdown work;
  int64_t collectives = 0;
  int64_t matched = 0;  // The rest are of these alone.
  int64_t came_last = 0;
  Nanos waiting = 0;
  Nanos transfer = 0;
  Nanos lateness = 0;
  bool is_straggler = false;
};

// By DeviceId. A GPU without chosen work has no device in its breakdown.
std::vector<Standing> find_standings(const Meetings& meetings,
                                     std::span<const Breakdown> breakdowns);

// Who holds the others up and what it does meanwhile, or that nobody does. Empty if fewer than two
// GPUs can be compared.
std::string describe_stragglers(const Scope& scope, std::span<const Standing> standings);

}  // namespace kernlane
