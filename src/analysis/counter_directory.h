#pragma once

#include "analysis/scope.h"

namespace kernlane {

ResultTable directory_table(const Scope& scope, DirectoryPart part);
// All four parts. For people, the counters are a table for each category.
Document describe_directory(const Scope& scope, bool is_for_people);

}  // namespace kernlane
