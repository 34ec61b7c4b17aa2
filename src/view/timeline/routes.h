#pragma once

#include "model/trace.h"
#include "view/routes.h"

namespace kernlane::view {

// What a session is first loaded with.
Needs timeline_needs();
void add_timeline_routes(Routes& routes);

}  // namespace kernlane::view
