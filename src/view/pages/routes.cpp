#include "view/pages/routes.h"

namespace kernlane::view {

void add_page_routes(Routes& /*routes*/) {}

}  // namespace kernlane::view
