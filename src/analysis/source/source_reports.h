#pragma once

#include "analysis/scope.h"

namespace kernlane {

ResultTable source_report(const Scope& scope);
ResultTable stalls_report(const Scope& scope);

}  // namespace kernlane
