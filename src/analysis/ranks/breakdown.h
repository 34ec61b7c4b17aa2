#pragma once

#include <vector>

#include "analysis/scope.h"

namespace kernlane {

// How one GPU's time divides. Each part is a union of intervals, cut to the window.
struct Breakdown {
  DeviceId device;
  Nanos span = 0;  // From the start of its first work to the end of its last.
  Nanos busy = 0;
  Nanos compute = 0;
  Nanos communication = 0;
  Nanos memory = 0;
  Nanos exposed_communication = 0;  // With no computation beside it.

  Nanos idle() const { return span - busy; }
};

// One for each GPU that has chosen work, by DeviceId.
std::vector<Breakdown> break_down(const Scope& scope);

ResultTable breakdown_table(const Scope& scope, std::vector<Breakdown> breakdowns);

}  // namespace kernlane
