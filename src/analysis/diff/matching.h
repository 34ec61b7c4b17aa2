#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/diff/measures.h"

namespace kernlane {

// One subject through all runs.
struct Match {
  SubjectKind kind;
  std::string_view name;
  std::vector<const Measure*> in_run;  // Null where a run lacks it.
};

// By exact names, and by loose ones wherever that is not ambiguous. In the order of kind and name.
std::vector<Match> match_subjects(std::span<const std::span<const Measure>> runs);

}  // namespace kernlane
