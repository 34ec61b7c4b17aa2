#pragma once

#include "view/routes.h"

namespace kernlane::view {

// `reports` lists them, `report` gives rows of one, and `counters` gives the counter directory.
void add_report_routes(Routes& routes);

}  // namespace kernlane::view
