#include "analysis/reports.h"

namespace kernlane {

ResultTable losses_report(const Scope& scope) {
  ResultTable table;
  table.key = "losses";
  table.title = scope.trace.losses.partial() ? "Losses: this trace is partial" : "Losses";
  table.empty_reason = scope.trace.doubts.empty() ? "Nothing was lost." : "No loss was counted.";
  for (const std::string& doubt : scope.trace.doubts) table.empty_reason += " " + doubt;
  table.is_warning = true;
  table.add_fields(
      {{"name", "Loss"}, {"count", "Count", Unit::kCount}, {"meaning", "Meaning", Unit::kProse}});
  for (const Loss& loss : scope.trace.losses.all())
    table.add_cells({loss.name, loss.count, loss.meaning});
  return table;
}

}  // namespace kernlane
