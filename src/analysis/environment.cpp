#include <algorithm>
#include <limits>

#include "analysis/reports.h"

namespace kernlane {
namespace {

struct Readings {
  int64_t count = 0;
  double sum = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
};

}  // namespace

ResultTable environment_report(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  const auto process_of = [&](CounterId counter) { return counters.process[counter]; };
  Column<CounterId, Readings> readings(counters.size(), Readings{});
  for (const SampleId sample : samples.ids()) {
    const CounterId counter = samples.counter[sample];
    if (!scope.has_time(process_of(counter), {samples.time[sample], samples.time[sample]}))
      continue;
    Readings& so_far = readings[counter];
    const double value = samples.value[sample];
    so_far = {so_far.count + 1, so_far.sum + value, std::min(so_far.min, value),
              std::max(so_far.max, value)};
  }

  std::vector<CounterId> shown;
  for (const CounterId counter : counters.ids()) {
    if (readings[counter].count != 0 &&
        scope.trace.strings[counters.category[counter]] == kEnvironmentCategory &&
        scope.has_device(counters.device[counter]) && scope.has_name(counters.name[counter])) {
      shown.push_back(counter);
    }
  }
  std::ranges::stable_sort(shown, {}, [&](CounterId counter) {
    return std::pair(process_of(counter), scope.trace.devices.ordinal[counters.device[counter]]);
  });

  ResultTable table;
  table.key = "environment";
  table.title = "Environment";
  table.empty_reason =
      "The trace has no environment samples. Record with --trace +environment, or give nvprof "
      "--system-profiling on.";
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"device", "GPU", Unit::kId},
                    {"name", "Name"},
                    {"samples", "Samples", Unit::kCount},
                    {"min", "Min", Unit::kNumber},
                    {"avg", "Avg", Unit::kNumber},
                    {"max", "Max", Unit::kNumber},
                    {"unit", "Unit"}});
  for (const CounterId counter : shown) {
    const Readings& all = readings[counter];
    table.add_cells({scope.pid(process_of(counter)), scope.origin(process_of(counter)),
                     scope.ordinal(counters.device[counter]), scope.text(counters.name[counter]),
                     all.count, all.min, all.sum / static_cast<double>(all.count), all.max,
                     scope.text(counters.unit[counter])});
  }
  return table;
}

}  // namespace kernlane
