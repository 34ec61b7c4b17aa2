#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "analysis/intervals.h"
#include "analysis/launched_work.h"
#include "analysis/networks.h"
#include "analysis/statistics.h"
#include "analysis/steps/steps.h"
#include "base/units.h"

namespace kernlane {
namespace {

// When a process had work on a GPU.
class BusyTime {
 public:
  explicit BusyTime(std::vector<TimeSpan> stretches) : stretches_(std::move(stretches)) {
    sums_.reserve(stretches_.size() + 1);
    sums_.push_back(0);
    for (const TimeSpan stretch : stretches_) sums_.push_back(sums_.back() + stretch.duration());
  }

  Nanos during(TimeSpan time) const { return before(time.end) - before(time.start); }

 private:
  Nanos before(Nanos time) const {
    const auto begun = static_cast<size_t>(
        std::ranges::lower_bound(stretches_, time, {}, &TimeSpan::start) - stretches_.begin());
    return begun == 0 ? 0 : sums_[begun] - TimeSpan{time, stretches_[begun - 1].end}.duration();
  }

  std::vector<TimeSpan> stretches_;
  std::vector<Nanos> sums_;
};

struct StepWork {
  GpuWork launched;
  // In a pipeline the GPU works for other steps meanwhile, and is no less busy for that.
  Nanos busy = 0;
};

// Of each step, on the chosen devices and streams.
std::vector<StepWork> measure_work(const Scope& scope, const Steps& steps) {
  const Trace& trace = scope.trace;
  const GpuOps& ops = trace.gpu_ops;
  std::vector<StepWork> all(steps.all().size());
  std::vector<IntervalUnion> unions(trace.processes.size());
  for (const GpuOpId op : ops.ids()) {
    if (!scope.has_place_of(op)) continue;
    unions[trace.devices.process[ops.device[op]].value].add({ops.start[op], ops.end[op]});
    if (const StepId step = steps.of(op); step.valid())
      all[step.value].launched.add({1, ops.end[op] - ops.start[op]});
  }
  std::vector<BusyTime> busy;
  busy.reserve(unions.size());
  for (IntervalUnion& of_process : unions) busy.emplace_back(of_process.take_stretches());
  for (size_t index = 0; index < all.size(); ++index) {
    const Step& step = steps.all()[index];
    all[index].busy = busy[step.process.value].during(step.time);
  }
  return all;
}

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
