#pragma once

#include "record/launcher/session.h"

namespace kernlane::record {

// Records the Arm NN programs that connect, until a signal or one of the request's limits.
Outcome run_listening(const Request& request, const std::function<void(const std::string&)>& say);

}  // namespace kernlane::record
