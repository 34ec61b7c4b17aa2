#include "view/pages/durations.h"

#include <fmt/core.h>

#include <array>

#include "analysis/statistics.h"
#include "render/html.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"
#include "view/timeline/timeline.h"

namespace kernlane::pages {
namespace {

constexpr int64_t kMostBins = 40;
// A wider spread than this would put nearly all runs into the first bin.
constexpr int64_t kWidestLinear = 20;

constexpr auto kFigures = std::to_array<Figured>({{"calls", "Calls"},
                                                  {"total_ns", "Total"},
                                                  {"median_ns", "Median"},
                                                  {"avg_ns", "Average"},
                                                  {"min_ns", "Fastest"},
                                                  {"p95_ns", "95th percentile"},
                                                  {"max_ns", "Slowest"}});

std::vector<Run> find_runs(const Scope& scope, std::string_view name) {
  const Trace& trace = scope.trace;
  std::vector<bool> is_named;
  for (const StringId id : IdRange<StringId>(trace.strings.size()))
    is_named.push_back(trace.strings[id] == name);
  std::vector<Run> runs;
  const auto add_if_named = [&](StringId id, TimeSpan time, timeline::RecordRef record) {
    if (id.valid() && is_named[id.value]) runs.push_back({time.shifted(-trace.span.start), record});
  };
  scope.gpu_ops().for_each([&](GpuOpId op) {
    add_if_named(scope.shown_name(op), {trace.gpu_ops.start[op], trace.gpu_ops.end[op]},
                 {SliceTable::kGpuOps, op.value});
  });
  for (const RangeId range : trace.executions.range) {
    if (scope.ranges().contains(range))
      add_if_named(trace.ranges.name[range], {trace.ranges.start[range], trace.ranges.end[range]},
                   {SliceTable::kRanges, range.value});
  }
  return runs;
}

std::string name_in_urls(timeline::RecordRef ref) {
  return fmt::format("{}:{}", timeline::prefix_of(ref.table), ref.record);
}

struct Bin {
  int64_t calls = 0;
  Run longest;
};

}  // namespace

Durations::Durations(const Scope& scope, std::string_view name) : runs_(find_runs(scope, name)) {
  if (runs_.empty()) return;
  std::vector<Nanos> lengths(runs_.size());
  std::ranges::transform(runs_, lengths.begin(), &Run::duration);
  const double high = percentile_of(lengths, 95);
  const Statistics all = statistics_of(lengths);
  for (const Figured& figure : kFigures) {
    figures_.add_fields(
        {{figure.key, figure.heading, figure.key == "calls" ? Unit::kCount : Unit::kNanos}});
  }
  figures_.add_cells({all.count, all.total, all.median, all.mean, all.min, high, all.max});
}

void Durations::write_figures(Markup& out) const {
  kernlane::write_figures(out, KeyedRow(figures_, 0), kFigures);
  const Run slowest = std::ranges::max(runs_, {}, &Run::duration);
  out.element("p", {{"class", "slowest"}}, [&] {
    out.link(timeline_place(slowest.time, name_in_urls(slowest.record)),
             [&] { out.text("Show the slowest on the timeline"); });
  });
}

void Durations::write_histogram(Markup& out) const {
  const KeyedRow figures(figures_, 0);
  const auto least = static_cast<double>(figures.whole("min_ns"));
  const auto most = static_cast<double>(figures.whole("max_ns"));
  const bool is_logarithmic = most > kWidestLinear * std::max(least, 1.0);
  // Equal times get a bin in the middle of the chart.
  const double margin = least == most ? std::max(1.0, least / 10) : 0;
  const Scale scale{std::max(least - margin, is_logarithmic ? 1.0 : 0.0), most + margin,
                    is_logarithmic};
  std::vector<Bin> bins(
      static_cast<size_t>(std::clamp(scale.high - scale.low, 1.0, double{kMostBins})));
  const auto count = static_cast<double>(bins.size());
  for (const Run& run : runs_) {
    const auto place = static_cast<size_t>(count * scale(static_cast<double>(run.duration())));
    Bin& bin = bins[std::min(place, bins.size() - 1)];
    if (bin.calls++ == 0 || run.duration() > bin.longest.duration()) bin.longest = run;
  }

  ResultTable table;
  table.add_fields({{"low_ns", "", Unit::kNanos},
                    {"high_ns", "", Unit::kNanos},
                    {"calls", "", Unit::kCount},
                    {"start_ns", "", Unit::kInstant},
                    {"end_ns", "", Unit::kInstant},
                    {"record"}});
  for (double place = 0; const Bin& bin : bins) {
    table.add_cells({scale.value_at(place / count), scale.value_at((place + 1) / count), bin.calls,
                     bin.longest.time.start, bin.longest.time.end,
                     table.keep(name_in_urls(bin.longest.record))});
    ++place;
  }
  draw_histogram(out, table, is_logarithmic, figures.real("median_ns").value_or(0));
}

}  // namespace kernlane::pages
