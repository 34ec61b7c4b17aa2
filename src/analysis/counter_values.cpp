// The samples of counters, one by one and in sum.

#include <algorithm>
#include <limits>
#include <numeric>

#include "analysis/networks.h"
#include "analysis/reports.h"
#include "model/names.h"

namespace kernlane {
namespace {

// The chosen samples, in time order.
std::vector<SampleId> choose_samples(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  std::vector<SampleId> chosen;
  for (const SampleId sample : samples.ids()) {
    const CounterId counter = samples.counter[sample];
    if (scope.has_time(counters.process[counter], {samples.time[sample], samples.time[sample]}) &&
        scope.has_device(counters.device[counter]) &&
        (scope.has_name(counters.name[counter]) || scope.has_name(counters.category[counter])))
      chosen.push_back(sample);
  }
  std::ranges::stable_sort(chosen, {}, [&](SampleId sample) { return samples.time[sample]; });
  return chosen;
}

void add_counter_fields(const Scope& scope, ResultTable& table) {
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    kRuntimeField,
                    {"device", "GPU", Unit::kId, Priority::kHigh},
                    {"category", "Category", Unit::kText, Priority::kLowest},
                    {"name", "Name", Unit::kLabel},
                    {"uid", "UID", Unit::kId, Priority::kDataOnly},
                    {"core", "Core", Unit::kId, Priority::kVital},
                    {"class", "Class", Unit::kText, Priority::kLowest}});
}

constexpr size_t kCounterCells = 9;

std::array<Cell, kCounterCells> counter_cells(const Scope& scope, CounterId counter, int64_t core) {
  const Counters& counters = scope.trace.counters;
  const RuntimeId runtime = counters.runtime[counter];
  return {scope.pid(counters.process[counter]),
          scope.origin(counters.process[counter]),
          runtime_cell(scope, runtime),
          scope.ordinal(counters.device[counter]),
          scope.text(counters.category[counter]),
          scope.text(counters.name[counter]),
          runtime.valid() ? Cell{counters.uid[counter] + core} : Cell{},
          counters.uid[counter] != counters.max_uid[counter] ? Cell{core} : Cell{},
          name_of(counters.counter_class[counter])};
}

Field sampling_field(const Samples& samples) {
  const bool has_jobs = std::ranges::any_of(
      samples.sampling, [](Sampling sampling) { return sampling != Sampling::kPeriodic; });
  return {"sampling", "Sampled", Unit::kText, has_jobs ? Priority::kVital : Priority::kDataOnly};
}

struct Series {
  int64_t count = 0;
  double sum = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double last = 0;
  TimeSpan time;
  double sum_at_start = 0;

  void add(Nanos when, double value) {
    time.include({when, when});
    if (when == time.start) sum_at_start += value;
    ++count;
    sum += value;
    min = std::min(min, value);
    max = std::max(max, value);
    last = value;
  }

  // A delta covers the time before its sample, and for the first that time is not known.
  Cell per_second() const {
    if (time.duration() == 0) return {};
    return (sum - sum_at_start) * 1e9 / static_cast<double>(time.duration());
  }
};

ResultTable values_table(const Scope& scope, bool with_environment) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  std::map<std::tuple<CounterId, uint16_t, Sampling>, Series> all;
  for (const SampleId sample : choose_samples(scope)) {
    all[{samples.counter[sample], samples.core[sample], samples.sampling[sample]}].add(
        samples.time[sample], samples.value[sample]);
  }

  ResultTable table;
  table.key = "counter-values";
  table.title = "Counters";
  table.empty_reason = "The trace has no counter samples.";
  add_counter_fields(scope, table);
  table.add_fields({sampling_field(samples),
                    {"samples", "Samples", Unit::kCount, Priority::kMedium},
                    {"total", "Total", Unit::kReal, Priority::kVital},
                    {"per_second", "A second", Unit::kReal, Priority::kHigh},
                    {"min", "Min", Unit::kReal, Priority::kMedium},
                    {"avg", "Avg", Unit::kReal, Priority::kVital},
                    {"max", "Max", Unit::kReal, Priority::kHigh},
                    {"last", "Last", Unit::kReal, Priority::kLow},
                    {"units", "Units", Unit::kText, Priority::kVital}});
  for (const auto& [key, series] : all) {
    const auto [counter, core, sampling] = key;
    if (!with_environment &&
        scope.trace.strings[counters.category[counter]] == kEnvironmentCategory)
      continue;
    const bool is_delta = counters.counter_class[counter] == CounterClass::kDelta;
    for (const Cell& cell : counter_cells(scope, counter, core)) table.add_cells({cell});
    table.add_cells({name_of(sampling), series.count, is_delta ? Cell{series.sum} : Cell{},
                     is_delta && sampling == Sampling::kPeriodic ? series.per_second() : Cell{},
                     series.min, series.sum / static_cast<double>(series.count), series.max,
                     series.last, scope.text(counters.unit[counter])});
  }
  return table;
}

// For a delta, the sum so far. For an absolute value, the change since the periodic sample before,
// or since the start of its job; NaN if there is none.
std::vector<double> follow_series(const Trace& trace, std::span<const SampleId> order) {
  const Samples& samples = trace.samples;
  std::map<std::tuple<CounterId, uint16_t, bool, uint64_t>, double> before;
  std::vector<double> derived;
  for (const SampleId sample : order) {
    const CounterId counter = samples.counter[sample];
    const double value = samples.value[sample];
    const Sampling sampling = samples.sampling[sample];
    const bool is_delta = trace.counters.counter_class[counter] == CounterClass::kDelta;
    const auto [entry, is_first] =
        before.try_emplace({counter, samples.core[sample], sampling == Sampling::kPeriodic,
                            is_delta ? 0 : samples.job[sample]},
                           0);
    const bool starts = is_first || sampling == Sampling::kBeforeJob;
    const double change = starts ? std::numeric_limits<double>::quiet_NaN() : value - entry->second;
    entry->second = is_delta ? entry->second + value : value;
    derived.push_back(is_delta ? entry->second : change);
  }
  return derived;
}

}  // namespace

ResultTable counter_values_report(const Scope& scope) { return values_table(scope, true); }

ResultTable counter_values_digest(const Scope& scope) { return values_table(scope, false); }

ResultTable counter_samples_report(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  const auto order = std::make_shared<std::vector<SampleId>>(choose_samples(scope));
  const auto derived = std::make_shared<std::vector<double>>(follow_series(scope.trace, *order));

  ResultTable table;
  table.empty_reason = "The trace has no counter samples.";
  table.add_fields({{"time_ns", "Time", Unit::kInstant}});
  add_counter_fields(scope, table);
  table.add_fields({sampling_field(samples),
                    {"job", "Job", Unit::kId, Priority::kHigh},
                    {"raw", "", Unit::kId, Priority::kDataOnly},
                    {"value", "Value", Unit::kReal},
                    {"total", "So far", Unit::kReal, Priority::kHigh},
                    {"change", "Change", Unit::kReal, Priority::kMedium},
                    {"units", "Units", Unit::kText, Priority::kVital}});
  table.make_rows(order->size(), [&, order, derived](size_t index, std::span<Cell> row) {
    const SampleId sample = (*order)[index];
    const CounterId counter = samples.counter[sample];
    const Sampling sampling = samples.sampling[sample];
    const CounterClass counter_class = counters.counter_class[counter];
    const Cell followed = std::isnan((*derived)[index]) ? Cell{} : Cell{(*derived)[index]};
    row[0] = scope.instant(samples.time[sample]);
    std::ranges::copy(counter_cells(scope, counter, samples.core[sample]), row.begin() + 1);
    set_cells(row.subspan(1 + kCounterCells),
              {name_of(sampling),
               sampling == Sampling::kPeriodic ? Cell{} : guid_cell(samples.job[sample]),
               counters.runtime[counter].valid() ? Cell{int64_t{samples.raw[sample]}} : Cell{},
               samples.value[sample], counter_class == CounterClass::kDelta ? followed : Cell{},
               counter_class == CounterClass::kAbsolute ? followed : Cell{},
               scope.text(counters.unit[counter])});
  });
  return table;
}

}  // namespace kernlane
