#include "analysis/reports.h"

namespace kernlane {

std::vector<Report> source_reports() { return {}; }

}  // namespace kernlane
