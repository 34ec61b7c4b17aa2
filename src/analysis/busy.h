#pragma once

#include <vector>

#include "analysis/scope.h"

namespace kernlane {

struct DeviceUse {
  DeviceId device;
  int64_t operations = 0;
  Nanos span = 0;    // Of the device's process, within the window.
  Nanos active = 0;  // From the start of its first work to the end of its last.
  Nanos busy = 0;    // The union of its work: operations overlap, even on one stream.
};

// Adds up the work of the chosen devices. It can take several slices, if on each device no work of
// a slice starts before that of an earlier one.
class BusyTime {
 public:
  explicit BusyTime(const Scope& scope);

  // Takes the operations that the scope has now.
  void add();
  // As sort_uses() leaves them.
  std::vector<DeviceUse> uses() const;

 private:
  const Scope& scope_;
  std::vector<DeviceUse> uses_;
  std::vector<TimeSpan> covered_;  // For each use, from its first work to its last.
};

// Those with work first, then by process and ordinal.
void sort_uses(const Trace& trace, std::vector<DeviceUse>& uses);

}  // namespace kernlane
