#pragma once

#include "analysis/reports.h"

namespace kernlane {

// What make_report() does to the report's table, for one that was joined from parts.
ResultTable finish_report(const Report& report, const Scope& scope, ResultTable table);

}  // namespace kernlane
