#pragma once

#include "model/trace.h"
#include "view/routes.h"

namespace kernlane::view {

// What a session is first loaded with.
Needs timeline_needs();
// Builds now what the first picture needs, while the browser is still starting.
void prepare_timeline(const Session& session);
void add_timeline_routes(Routes& routes);

}  // namespace kernlane::view
