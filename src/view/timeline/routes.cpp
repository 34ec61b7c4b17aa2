#include "view/timeline/routes.h"

namespace kernlane::view {

Needs timeline_needs() { return {.links = true, .streams = true}; }

void add_timeline_routes(Routes& /*routes*/) {}

}  // namespace kernlane::view
