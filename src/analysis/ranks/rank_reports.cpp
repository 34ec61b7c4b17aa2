#include "analysis/reports.h"

namespace kernlane {

std::vector<Report> rank_reports() { return {}; }

}  // namespace kernlane
