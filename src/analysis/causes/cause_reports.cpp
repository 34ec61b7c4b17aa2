#include "analysis/reports.h"

namespace kernlane {

std::vector<Report> cause_reports() { return {}; }

}  // namespace kernlane
