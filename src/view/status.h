#pragma once

#include "view/follower.h"
#include "view/routes.h"

namespace kernlane::view {

// Its losses and doubts, and whether a file was given twice.
std::vector<std::string> all_warnings(const Trace& trace);

// What is open and how far it is read: see `Status` in web/src/api.ts. It never waits for a load.
Reply describe_status(const Follower& follower);

}  // namespace kernlane::view
