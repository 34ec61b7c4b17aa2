#include "analysis/metrics/metric_reports.h"

#include <fmt/core.h>

#include "analysis/metrics/measurements.h"
#include "analysis/metrics/occupancy.h"
#include "analysis/reports.h"
#include "model/counter_categories.h"
#include "model/metric_tables.h"

namespace kernlane {
namespace {

template <class... Row>
bool has_rows(const Trace& trace) {
  return std::ranges::any_of(trace.sources, [](const Source& source) {
    const auto has = [&](std::string_view table) {
      const auto found = source.row_counts.find(table);
      return found != source.row_counts.end() && found->second != 0;
    };
    return (has(Row::schema.name) || ...);
  });
}

}  // namespace

std::vector<Report> metric_reports() {
  constexpr unsigned kGroupings = kByGpu | kOfShape;
  const Needs needs = Measurements::needs();
  return {{"kernels", "Each kernel's occupancy and waves; with counters, what bounds it",
           kernels_report, GpuLimits::needs(needs), kOfGpu, kGroupings},
          {"metrics", "Hardware metrics, by kernel or range", metrics_report, needs, kOfGpu,
           kGroupings | kOfInstance},
          {"events", "Hardware events, by kernel or range", events_report, needs, kOfGpu,
           kGroupings | kOfInstance},
          {"metric-trace", "Every value of a hardware metric or event, in time order",
           metric_trace_report, needs, kOfGpu, 0}};
}

std::string point_to_counters(const Trace& trace) {
  using namespace activity;
  bool metrics =
      has_rows<Metric, MetricInstance, InstantaneousMetric, InstantaneousMetricInstance>(trace) ||
      std::ranges::any_of(trace.counters.category, [&](StringId id) {
        return trace.strings[id] == kKernelCountersCategory || holds_gpu_samples(trace.strings[id]);
      });
  bool events =
      has_rows<Event, EventInstance, InstantaneousEvent, InstantaneousEventInstance>(trace);
  if (has_rows<metric::OfKernel, metric::OfRange>(trace)) {
    trace.for_each_detail<metric::Name>([&](SourceId /*source*/, const metric::Name& name) {
      (name.isEvent != 0 ? events : metrics) = true;
    });
  }
  if (!metrics && !events) return "";
  return fmt::format("The trace has hardware counters: see `kernlane report {}`{}.",
                     metrics ? "metrics" : "events", metrics && events ? " and `events`" : "");
}

}  // namespace kernlane
