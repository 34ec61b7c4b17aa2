// A bar for each step. Where ranks or neighbours share a bar, the slowest has it: no spike is lost.

#include <fmt/core.h>

#include <utility>

#include "render/html.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"

namespace kernlane {
namespace {

constexpr int64_t kMostBars = 150;
// Warm-up can take a thousand times as long as the steps that matter.
constexpr double kMostOverSteady = 2.5;

struct Bars {
  int64_t first = INT64_MAX;
  int64_t last = 0;
  int64_t steps_each = 1;
  bool are_shared = false;
  double longest = 1;
  double longest_steady = 0;
  std::vector<std::optional<KeyedRow>> slowest;
};

Bars gather(const ResultTable& steps) {
  Bars bars;
  for (size_t row = 0; row < steps.row_count(); ++row) {
    const KeyedRow step(steps, row);
    bars.first = std::min(bars.first, step.whole("step"));
    bars.last = std::max(bars.last, step.whole("step"));
    const double duration = step.real("duration_ns").value_or(0);
    bars.longest = std::max(bars.longest, duration);
    if (step.text("phase") == "steady")
      bars.longest_steady = std::max(bars.longest_steady, duration);
  }
  bars.steps_each = ((bars.last - bars.first) / kMostBars) + 1;
  bars.slowest.resize(static_cast<size_t>((bars.last - bars.first) / bars.steps_each) + 1);
  for (size_t row = 0; row < steps.row_count(); ++row) {
    KeyedRow step(steps, row);
    auto& held =
        bars.slowest[static_cast<size_t>((step.whole("step") - bars.first) / bars.steps_each)];
    bars.are_shared = bars.are_shared || held;
    if (!held || held->whole("duration_ns") < step.whole("duration_ns")) held = std::move(step);
  }
  return bars;
}

void draw_step(const Plot& plot, const KeyedRow& step, const Scale& time, double left,
               double right) {
  const double duration = step.real("duration_ns").value_or(0);
  const Nanos start = step.whole("start_ns");
  std::string tip = fmt::format("Step {} ({}): {}", step.text("step"), step.text("phase"),
                                step.shown("duration_ns"));
  if (step.whole("gpu_ops") != 0) tip += ", GPU busy " + step.shown("busy_percent");
  plot.mark(tip, timeline_place({start, saturating_add(start, step.whole("duration_ns"))}), [&] {
    const std::string_view style = step.text("phase") == "steady" ? "steady" : "unsteady";
    plot.box({left, 0}, {right, std::max(time(duration), 0.005)}, fmt::format("{} pale", style));
    plot.box({left, 0},
             {right, time(step.whole("gpu_ops") != 0 ? step.real("busy_ns").value_or(0) : 0)},
             style);
  });
}

std::vector<LegendEntry> legend_of(const Bars& bars, bool has_gpu_work) {
  std::vector<LegendEntry> legend = {{has_gpu_work ? "steady pale" : "steady", "Step time"}};
  if (has_gpu_work) legend.push_back({"steady", "GPU busy"});
  if (std::ranges::any_of(bars.slowest,
                          [](const auto& step) { return step && step->text("phase") != "steady"; }))
    legend.push_back({has_gpu_work ? "unsteady pale" : "unsteady", "Warm-up or partial"});
  return legend;
}

}  // namespace

void draw_steps(Markup& out, const ResultTable& steps) {
  const Bars bars = gather(steps);
  const double top = bars.longest_steady > 0
                         ? std::min(bars.longest, kMostOverSteady * bars.longest_steady)
                         : bars.longest;
  const Scale time{0, top};
  const auto count = static_cast<double>(bars.slowest.size());
  const double before = static_cast<double>(bars.first) - 0.5;
  const Scale numbers{before, before + (count * static_cast<double>(bars.steps_each))};
  const bool has_gpu_work = std::ranges::any_of(
      bars.slowest, [](const auto& step) { return step && step->whole("gpu_ops") != 0; });

  write_legend(out, legend_of(bars, has_gpu_work));
  const Plot plot(out, 150);
  plot.frame(has_gpu_work ? "columns" : "columns solid", "The time of each step", [&] {
    plot.y_axis(time.ticks(Unit::kNanos, 5));
    const double half = std::min(0.4 / count, 0.06);
    bool has_named_one = false;
    for (double place = 0; const std::optional<KeyedRow>& step : bars.slowest) {
      const double middle = (place++ + 0.5) / count;
      if (!step) continue;
      draw_step(plot, *step, time, middle - half, middle + half);
      if (step->real("duration_ns") <= top) continue;
      plot.label({middle, 1}, {0, -4}, "tick middle", "▲");
      if (!std::exchange(has_named_one, true))
        plot.label({middle, 1}, {0, -16}, "tick middle", step->shown("duration_ns"));
    }
    plot.x_axis(numbers.ticks(Unit::kCount, 10), "Step");
  });
  if (bars.are_shared) {
    write_note(out, bars.steps_each == 1
                        ? "Each bar is the slowest process's step."
                        : fmt::format("Each bar is the slowest of {} steps.", bars.steps_each));
  }
}

}  // namespace kernlane
