// The samples of counters, one by one and in sum.

#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/networks.h"
#include "analysis/reports.h"
#include "model/names.h"

namespace kernlane {
namespace {

// Arm NN's devices are not GPUs, and go by their UIDs.
Cell device_cell(const Scope& scope, CounterId counter) {
  const Counters& counters = scope.trace.counters;
  return counters.device[counter].valid() ? scope.ordinal(counters.device[counter])
                                          : unless_zero(counters.device_uid[counter]);
}

bool is_chosen(const Scope& scope, CounterId counter) {
  const Counters& counters = scope.trace.counters;
  const std::vector<uint32_t>& devices = scope.question.filter.devices;
  const auto is_its_device = [&](int64_t number) {
    return device_cell(scope, counter) == Cell{number};
  };
  return (devices.empty() || std::ranges::any_of(devices, is_its_device)) &&
         (scope.has_name(counters.name[counter]) || scope.has_name(counters.category[counter]));
}

// A sample, with what the one before it adds, whether or not that one was chosen.
struct Step {
  SampleId sample;
  bool is_first;  // Of its series, or of its job.
  Nanos interval;
  double change;
};

// The chosen samples, in time order.
std::vector<Step> choose_steps(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  Column<CounterId, bool> chosen;
  for (const CounterId counter : counters.ids()) chosen.push_back(is_chosen(scope, counter));
  std::vector<SampleId> order;
  for (const SampleId sample : samples.ids()) {
    if (chosen[samples.counter[sample]]) order.push_back(sample);
  }
  std::ranges::stable_sort(order, {}, [&](SampleId sample) { return samples.time[sample]; });

  std::map<std::tuple<CounterId, uint16_t, bool, uint64_t>, SampleId> latest;
  std::vector<Step> steps;
  for (const SampleId sample : order) {
    const CounterId counter = samples.counter[sample];
    const Sampling sampling = samples.sampling[sample];
    const Nanos time = samples.time[sample];
    const auto [entry, is_new] = latest.try_emplace(
        {counter, samples.core[sample], sampling == Sampling::kPeriodic, samples.job[sample]},
        sample);
    const SampleId before = std::exchange(entry->second, sample);
    if (scope.has_time(counters.process[counter], {time, time})) {
      steps.push_back({sample, is_new || sampling == Sampling::kBeforeJob,
                       time - samples.time[before], samples.value[sample] - samples.value[before]});
    }
  }
  return steps;
}

// People would not see a column of zeros, though device 0 and a total of 0 say something.
template <class Test>
Priority essential_if_any(const Counters& counters, const Test& test) {
  for (const CounterId counter : counters.ids()) {
    if (test(counter)) return Priority::kEssential;
  }
  return Priority::kDataOnly;
}

void add_counter_fields(const Scope& scope, ResultTable& table) {
  const Counters& counters = scope.trace.counters;
  table.add_fields(
      {process_field(scope),
       origin_field(scope),
       kRuntimeField,
       {"device", "Device", Unit::kId,
        essential_if_any(counters,
                         [&](CounterId counter) { return device_cell(scope, counter) != Cell{}; })},
       {"category", "Category", Unit::kText, Priority::kLowest},
       {"name", "Name", Unit::kLabel},
       {"uid", "UID", Unit::kId, Priority::kDataOnly},
       {"core", "Core", Unit::kId,
        essential_if_any(
            counters,
            [&](CounterId counter) { return counters.uid[counter] != counters.max_uid[counter]; })},
       {"class", "Class", Unit::kText, Priority::kLowest}});
}

constexpr size_t kCounterCells = 9;

std::array<Cell, kCounterCells> counter_cells(const Scope& scope, CounterId counter, int64_t core) {
  const Counters& counters = scope.trace.counters;
  const RuntimeId runtime = counters.runtime[counter];
  return {scope.pid(counters.process[counter]),
          scope.origin(counters.process[counter]),
          runtime_cell(scope, runtime),
          device_cell(scope, counter),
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
  // A delta covers the time before its sample, and for the first that time is not known.
  Nanos covered = 0;
  double covered_sum = 0;

  void add(const Step& step, double value) {
    covered = saturating_add(covered, step.interval);
    if (covered != 0) covered_sum += value;
    ++count;
    sum += value;
    min = std::min(min, value);
    max = std::max(max, value);
    last = value;
  }

  Cell per_second() const {
    return covered == 0 ? Cell{} : Cell{covered_sum * 1e9 / static_cast<double>(covered)};
  }
};

ResultTable values_table(const Scope& scope, bool with_environment) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  std::map<std::tuple<CounterId, uint16_t, Sampling>, Series> all;
  for (const Step& step : choose_steps(scope)) {
    const SampleId sample = step.sample;
    all[{samples.counter[sample], samples.core[sample], samples.sampling[sample]}].add(
        step, samples.value[sample]);
  }

  ResultTable table;
  table.key = "counter-values";
  table.title = "Counters";
  table.empty_reason = "The trace has no counter samples.";
  add_counter_fields(scope, table);
  table.add_fields({sampling_field(samples),
                    {"samples", "Samples", Unit::kCount, Priority::kMedium},
                    {"total", "Total", Unit::kReal,
                     essential_if_any(counters,
                                      [&](CounterId counter) {
                                        return counters.counter_class[counter] ==
                                               CounterClass::kDelta;
                                      })},
                    {"per_second", "A second", Unit::kReal, Priority::kHigh},
                    {"min", "Min", Unit::kReal, Priority::kMedium},
                    {"avg", "Avg", Unit::kReal},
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

std::vector<double> running_totals(const Samples& samples, std::span<const Step> steps) {
  std::map<std::tuple<CounterId, uint16_t, bool>, double> sums;
  std::vector<double> totals;
  for (const Step& step : steps) {
    const SampleId sample = step.sample;
    totals.push_back(sums[{samples.counter[sample], samples.core[sample],
                           samples.sampling[sample] == Sampling::kPeriodic}] +=
                     samples.value[sample]);
  }
  return totals;
}

}  // namespace

ResultTable counter_values_report(const Scope& scope) { return values_table(scope, true); }

ResultTable counter_values_digest(const Scope& scope) { return values_table(scope, false); }

ResultTable counter_samples_report(const Scope& scope) {
  const Counters& counters = scope.trace.counters;
  const Samples& samples = scope.trace.samples;
  const auto steps = std::make_shared<std::vector<Step>>(choose_steps(scope));
  const auto totals = std::make_shared<std::vector<double>>(running_totals(samples, *steps));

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
  table.make_rows(steps->size(), [&, steps, totals](size_t index, std::span<Cell> row) {
    const Step& step = (*steps)[index];
    const SampleId sample = step.sample;
    const CounterId counter = samples.counter[sample];
    const Sampling sampling = samples.sampling[sample];
    const CounterClass counter_class = counters.counter_class[counter];

    row[0] = scope.instant(samples.time[sample]);
    std::ranges::copy(counter_cells(scope, counter, samples.core[sample]), row.begin() + 1);
    set_cells(
        row.subspan(1 + kCounterCells),
        {name_of(sampling),
         sampling == Sampling::kPeriodic ? Cell{} : guid_cell(samples.job[sample]),
         counters.runtime[counter].valid() ? Cell{int64_t{samples.raw[sample]}} : Cell{},
         samples.value[sample],
         counter_class == CounterClass::kDelta ? Cell{(*totals)[index]} : Cell{},
         counter_class == CounterClass::kAbsolute && !step.is_first ? Cell{step.change} : Cell{},
         scope.text(counters.unit[counter])});
  });
  return table;
}

}  // namespace kernlane
