#pragma once

#include "view/follower.h"
#include "view/routes.h"

namespace kernlane::view {

// What is open and how far it is read: see `Status` in web/src/api.ts. It never waits for a load.
Reply describe_status(const Follower& follower);

}  // namespace kernlane::view
