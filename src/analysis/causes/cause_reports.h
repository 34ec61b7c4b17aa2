#pragma once

#include "analysis/scope.h"

namespace kernlane::causal {

// Both need Graph::needs().
ResultTable critical_path_report(const Scope& scope);
ResultTable idle_report(const Scope& scope);

}  // namespace kernlane::causal
