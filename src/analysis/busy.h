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

// The chosen devices, as sort_uses() leaves them.
std::vector<DeviceUse> device_use(const Scope& scope);
// Those with work first, then by process and ordinal.
void sort_uses(const Trace& trace, std::vector<DeviceUse>& uses);

}  // namespace kernlane
