#pragma once

#include <optional>

#include "base/descriptor.h"
#include "record/armnn/admission.h"
#include "record/launcher/request.h"

namespace kernlane::record {

struct RelayPlan {
  ArmnnRequest request;
  Audience audience;
  int launcher;
  std::optional<Nanos> duration;  // After which every client is told to be quiet.
};

// Serves the socket, and passes packets on through `channel`. When the launcher shuts that down or
// dies, it gives up the socket's name, and returns once the last client has closed.
void run_relay(const RelayPlan& plan, Descriptor listener, Descriptor channel);

}  // namespace kernlane::record
