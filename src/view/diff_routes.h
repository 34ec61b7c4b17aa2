#pragma once

#include <string>
#include <vector>

#include "view/routes.h"

namespace kernlane::view {

// The page compares only what the command line named.
struct DiffPaths {
  std::vector<std::string> viewed;
  std::vector<std::string> before;
  std::vector<std::string> after;
};

// `diff/runs` lists the runs, and `diff` compares those whose numbers are in `before` and `after`.
void add_diff_routes(Routes& routes, const DiffPaths& paths);

}  // namespace kernlane::view
