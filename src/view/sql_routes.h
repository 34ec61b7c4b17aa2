#pragma once

#include <chrono>
#include <cstddef>

#include "view/routes.h"

namespace kernlane::view {

struct QueryLimits {
  std::chrono::nanoseconds time = std::chrono::seconds(30);
  size_t rows = 10'000;
};

// `sql` runs a query's `text`, `sql/cancel` stops the one of that `id`, and `sql/schema` lists the
// columns.
void add_sql_routes(Routes& routes, QueryLimits limits);

}  // namespace kernlane::view
