#pragma once

#include "view/routes.h"

namespace kernlane::view {

void add_page_routes(Routes& routes);

}  // namespace kernlane::view
