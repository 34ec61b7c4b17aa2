#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "analysis/networks.h"
#include "analysis/statistics.h"
#include "analysis/steps/step_work.h"
#include "analysis/steps/steps.h"
#include "base/units.h"

namespace kernlane {
namespace {

std::string_view phase_of(const Step& step) {
  if (step.is_partial) return "partial";
  return step.is_warm_up ? "warm-up" : "steady";
}

void describe_phases(const Scope& scope, const Steps& steps, ResultTable& table) {
  std::map<NetworkId, std::vector<Nanos>> steady;
  for (const Step& step : steps.all()) {
    if (step.is_steady()) steady[step.network].push_back(step.time.duration());
  }
  for (auto& [network, durations] : steady) {
    const Statistics all = statistics_of(durations);
    const bool is_named = steady.size() > 1 && network.valid();
    std::string& note = table.notes.emplace_back(fmt::format(
        "Steady state{}: {}, {}{}",
        is_named ? fmt::format(" of network {}", scope.trace.networks.guid[network]) : "",
        count_of(all.count, "step"), all.count > 1 ? "median " : "", format_duration(all.median)));
    if (all.count > 1) {
      note += fmt::format(", from {} to {}", format_duration(static_cast<double>(all.min)),
                          format_duration(static_cast<double>(all.max)));
    }
    note += '.';
  }
}

}  // namespace

ResultTable steps_report(const Scope& scope) {
  const auto steps = std::make_shared<const Steps>(scope);
  const auto work = std::make_shared<const std::vector<StepWork>>(measure_work(scope, *steps));
  ResultTable table;
  table.key = "steps";
  table.title = "Steps";
  table.empty_reason =
      "The trace has no steps: no ProfilerStep, inference, repeated range or repeating launches. "
      "Name a range with --step.";
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"step", "Step", Unit::kId},
                    {"network", "Network", Unit::kId, Priority::kHigh},
                    {"phase", "Phase"},
                    {"start_ns", "Start", Unit::kInstant, Priority::kMedium},
                    {"duration_ns", "Time", Unit::kNanos},
                    {"host_ns", "Host", Unit::kNanos, Priority::kVital},
                    {"gap_ns", "Gap before", Unit::kNanos, Priority::kHigh},
                    {"gpu_ops", "GPU ops", Unit::kCount, Priority::kHigh},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kLow},
                    {"busy_ns", "", Unit::kNanos, Priority::kDataOnly},
                    {"busy_percent", "GPU busy", Unit::kPercent, Priority::kVital},
                    {"name", "Name", Unit::kLabel, Priority::kVital}});
  table.make_rows(steps->all().size(), [&scope, steps, work](size_t row, std::span<Cell> cells) {
    const Step& step = steps->all()[row];
    const StepWork& done = (*work)[row];
    const Nanos duration = step.time.duration();
    const double busy =
        100 * static_cast<double>(done.busy) / static_cast<double>(std::max<Nanos>(duration, 1));
    set_cells(cells,
              {scope.pid(step.process), scope.origin(step.process), int64_t{step.number},
               network_cell(scope, step.network), phase_of(step), scope.instant(step.time.start),
               duration, step.host.duration(), step.gap, done.launched.operations,
               done.launched.duration, done.busy, busy,
               step.range.valid() ? scope.text(scope.trace.ranges.name[step.range]) : Cell{}});
  });
  if (steps->all().empty()) return table;
  table.notes.push_back(fmt::format("Steps come from {}.", steps->origin()));
  describe_phases(scope, *steps, table);
  return table;
}

}  // namespace kernlane
