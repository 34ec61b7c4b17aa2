#include "analysis/ranks/rank_tables.h"
#include "analysis/reports.h"

namespace kernlane {
namespace {

Traffic traffic_of(const Scope& scope) { return choose_traffic(scope, lanes_of(scope.trace)); }

ResultTable breakdown_report(const Scope& scope) {
  return breakdown_table(scope, break_down(scope));
}

ResultTable ranks_report(const Scope& scope) {
  return ranks_table(scope, break_down(scope), traffic_of(scope));
}

ResultTable collectives_report(const Scope& scope) {
  return collectives_table(scope, traffic_of(scope));
}

}  // namespace

// The last two align clocks themselves, since they tell how far each was off.
std::vector<Report> rank_reports() {
  return {{"breakdown",
           "Each GPU's time in computation, communication, memory and idleness",
           breakdown_report,
           {},
           kOfGpu,
           kByDevice},
          {"ranks", "Each rank's waiting, transfer and clock offset, and which is late",
           ranks_report, collective_needs(), kOfTime | kOfProcess | kOfDevice, kByDevice},
          {"collectives", "Collectives matched over ranks: waiting, transfer and bandwidth",
           collectives_report, collective_needs(), kOfGpu, kOfInstance}};
}

}  // namespace kernlane
