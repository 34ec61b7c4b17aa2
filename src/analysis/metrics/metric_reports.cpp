#include "analysis/reports.h"

namespace kernlane {

std::vector<Report> metric_reports() { return {}; }

}  // namespace kernlane
