#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernlane::counters {

// The few names that a misspelt one most likely stands for, best first.
std::vector<std::string> nearest_names(std::string_view misspelt,
                                       const std::set<std::string>& names);

}  // namespace kernlane::counters
