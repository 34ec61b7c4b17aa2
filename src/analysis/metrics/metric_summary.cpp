// The reports `metrics` and `events`: the values of each quantity, summed up for each kernel.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "analysis/metrics/measurements.h"
#include "analysis/metrics/metric_reports.h"
#include "analysis/metrics/shape_fields.h"
#include "base/key_map.h"

namespace kernlane {
namespace {

// Rows of one subject differ only in their quantity and instance.
struct Subject {
  ProcessId process;
  uint32_t ordinal;
  StreamId stream;
  Occasion::Kind kind;
  std::string_view name;
  ShapeId shape;
  auto operator<=>(const Subject&) const = default;
};

struct Spread {
  int64_t count = 0;  // Of values, as are the next two.
  int64_t missing = 0;
  int64_t overflowed = 0;
  long double min = std::numeric_limits<long double>::infinity();
  long double max = -std::numeric_limits<long double>::infinity();
  long double sum = 0;
  long double weighted_sum = 0;
  long double duration = 0;
  bool is_all_timed = true;

  void add(const MetricValue& found, Nanos lasted) {
    if (found.state != ValueState::kValid) {
      ++(found.state == ValueState::kMissing ? missing : overflowed);
      return;
    }
    const long double value = exact_value(found.value);
    const auto weight = static_cast<long double>(lasted);
    add({1, 0, 0, value, value, value, value * weight, weight, lasted > 0});
  }

  void add(const Spread& other) {
    count += other.count;
    missing += other.missing;
    overflowed += other.overflowed;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    sum += other.sum;
    weighted_sum += other.weighted_sum;
    duration += other.duration;
    is_all_timed = is_all_timed && other.is_all_timed;
  }

  // That of a throughput is all the bytes over all the time, as nvprof's is.
  Cell average(const Quantity& quantity) const {
    if (min == max) return number_cell(min, quantity.kind);
    if (quantity.is_raw) return {};
    const bool by_time = quantity.kind == ValueKind::kThroughput && is_all_timed;
    return number_cell(by_time ? weighted_sum / duration : sum / static_cast<long double>(count),
                       quantity.kind);
  }
};

struct Row {
  uint32_t subject;
  QuantityId quantity;
  uint32_t instance;  // The first, if the row is of several.
  Spread spread;
  int64_t invocations = 0;
  int64_t instances = 0;
};

class Summary {
 public:
  Summary(const Scope& scope, bool of_events) : scope_(scope), of_events_(of_events) {
    measurements_.read(scope, Measurements::Choice::kAnyName, [&](const Measurement& found) {
      if (measurements_[found.quantity].is_event == of_events) add(found);
    });
    sort_rows();
    fold_instances();
  }

  ResultTable table() const {
    ResultTable table;
    table.key = of_events_ ? "events" : "metrics";
    table.empty_reason =
        of_events_
            ? "The trace has no hardware events. `kernlane record --events` collects them."
            : "The trace has no hardware metrics. `kernlane record --metrics` collects them.";
    add_fields(table);
    std::vector<Cell> names;
    names.reserve(subjects_.size());
    for (const Subject& subject : subjects_) names.push_back(table.keep(std::string(subject.name)));
    for (const Row& row : rows_) add_row(table, row, names[row.subject]);
    add_notes(table);
    return table;
  }

 private:
  void add(const Measurement& found) {
    const Occasion& occasion = measurements_[found.occasion];
    const uint32_t subject =
        subject_of_.get({found.occasion.value}, [&] { return find_subject(occasion); });
    const size_t row = row_of_.get({subject, found.quantity.value, found.instance}, [&] {
      rows_.push_back({subject, found.quantity, found.instance, {}});
      return rows_.size() - 1;
    });
    rows_[row].spread.add(found.value, occasion.duration());
  }

  // Called once for each occasion.
  uint32_t find_subject(const Occasion& occasion) {
    const GroupBy& by = scope_.question.by;
    const GpuOps& ops = scope_.trace.gpu_ops;
    const GpuOpId op = occasion.op;
    const Subject subject{
        occasion.process, occasion.ordinal, by.stream && op.valid() ? ops.stream[op] : StreamId{},
        occasion.kind,    occasion.name,    by.shape && op.valid() ? ops.shape[op] : ShapeId{}};
    const auto [entry, is_new] =
        numbers_.try_emplace(subject, static_cast<uint32_t>(subjects_.size()));
    if (is_new) {
      subjects_.push_back(subject);
      durations_.push_back(0);
    }
    durations_[entry->second] = saturating_add(durations_[entry->second], occasion.duration());
    return entry->second;
  }

  // By place, then the subject that took longest.
  void sort_rows() {
    std::vector<uint32_t> order;
    order.reserve(numbers_.size());
    for (const auto& entry : numbers_) order.push_back(entry.second);
    std::ranges::stable_sort(order, {}, [&](uint32_t number) {
      const Subject& subject = subjects_[number];
      return std::tuple(subject.process, subject.ordinal, scope_.stream_number(subject.stream),
                        subject.kind, -durations_[number]);
    });
    std::vector<size_t> places(order.size());
    for (size_t place = 0; place < order.size(); ++place) places[order[place]] = place;
    std::ranges::sort(rows_, {}, [&](const Row& row) {
      return std::tie(places[row.subject], measurements_[row.quantity], row.instance);
    });
  }

  void fold_instances() {
    std::vector<Row> folded;
    for (Row& row : rows_) {
      row.invocations = row.spread.count;
      row.instances = row.instance != kNoNumber ? 1 : 0;
      if (scope_.question.by.instance || row.instances == 0 || folded.empty() ||
          folded.back().subject != row.subject || folded.back().quantity != row.quantity) {
        folded.push_back(row);
        continue;
      }
      Row& first = folded.back();
      first.spread.add(row.spread);
      first.invocations = std::max(first.invocations, row.invocations);
      ++first.instances;
    }
    rows_ = std::move(folded);
  }

  template <class Test>
  Priority if_any(const Test& test, Priority priority) const {
    return std::ranges::any_of(rows_, test) ? priority : Priority::kDataOnly;
  }

  void add_fields(ResultTable& table) const {
    using enum Priority;
    const GroupBy& by = scope_.question.by;
    const auto is_no_kernel = [&](const Row& row) {
      return subjects_[row.subject].kind != Occasion::Kind::kKernel;
    };
    const bool has_several_gpus = std::ranges::any_of(
        subjects_, [&](const Subject& subject) { return subject.ordinal != subjects_[0].ordinal; });
    const auto varies = [](const Row& row) { return row.spread.min < row.spread.max; };
    const auto is_an_instance = [](const Row& row) { return row.instances != 0; };
    table.add_fields(
        {process_field(scope_),
         origin_field(scope_),
         {"device", "GPU", Unit::kId, has_several_gpus || by.device ? kEssential : kVital}});
    if (by.stream) table.add_fields({{"stream", "Stream", Unit::kId}});
    if (by.process || by.device || by.stream) table.group_fields = table.fields.size();
    if (by.shape) add_shape_fields(table, kVital);
    table.add_fields(
        {{"kind", "Of", Unit::kText, if_any(is_no_kernel, kVital)},
         {"kernel", "Kernel", Unit::kSymbol},
         {of_events_ ? "event" : "metric", of_events_ ? "Event" : "Metric", Unit::kProse},
         by.instance
             ? Field{"instance", "Instance", Unit::kCount, if_any(is_an_instance, kEssential)}
             : Field{"instances", "Instances", Unit::kCount, kMedium},
         {"invocations", "Count", Unit::kCount, kVital},
         {"missing", "Missing", Unit::kCount, kVital},
         {"overflowed", "Overflowed", Unit::kCount, kVital},
         {"min", "Min", Unit::kReal, if_any(varies, kLowest)},
         {"max", "Max", Unit::kReal, if_any(varies, kLow)},
         {"avg", "Avg", Unit::kReal}});
    if (of_events_) table.add_fields({{"total", "Total", Unit::kReal, kHigh}});
    table.add_fields({{"unit", "Unit", Unit::kText, kVital}});
  }

  void add_row(ResultTable& table, const Row& row, Cell name) const {
    const GroupBy& by = scope_.question.by;
    const Subject& subject = subjects_[row.subject];
    const Quantity& quantity = measurements_[row.quantity];
    const Spread& spread = row.spread;
    const auto number = [&](long double value) {
      return spread.count == 0 ? Cell{} : number_cell(value, quantity.kind);
    };
    table.add_cells({scope_.pid(subject.process), scope_.origin(subject.process),
                     optional_number(subject.ordinal)});
    if (by.stream) table.add_cells({scope_.stream_number(subject.stream)});
    if (by.shape) add_shape(table, scope_.trace.shapes, subject.shape);
    table.add_cells({name_of(subject.kind), name, table.keep(quantity.name),
                     by.instance ? optional_number(row.instance) : unless_zero(row.instances),
                     row.invocations, spread.missing, spread.overflowed, number(spread.min),
                     number(spread.max), spread.count == 0 ? Cell{} : spread.average(quantity)});
    if (of_events_) table.add_cells({number(spread.sum)});
    table.add_cells({table.keep(quantity.unit)});
  }

  void add_notes(ResultTable& table) const {
    const auto note_if_any = [&](std::string_view note, const auto& test) {
      if (std::ranges::any_of(rows_, test)) table.notes.emplace_back(note);
    };
    note_if_any("Values that were not collected or that overflowed are left out of the figures.",
                [](const Row& row) { return row.spread.missing + row.spread.overflowed != 0; });
    note_if_any("A level runs from 0, idle, to 10, the unit's peak.", [&](const Row& row) {
      return measurements_[row.quantity].kind == ValueKind::kUtilizationLevel;
    });
    note_if_any(
        "A metric with a number for a name is one that CUPTI no longer lists, such as a Fermi "
        "GPU's. Its raw value is its eight bytes read as an integer, though they may hold a real.",
        [&](const Row& row) { return measurements_[row.quantity].is_raw; });
  }

  const Scope& scope_;
  bool of_events_;
  Measurements measurements_;
  std::map<Subject, uint32_t> numbers_;
  std::vector<Subject> subjects_;
  std::vector<Nanos> durations_;  // By subject.
  KeyMap<Key<1>, uint32_t> subject_of_;
  KeyMap<Key<3>, size_t> row_of_;
  std::vector<Row> rows_;
};

}  // namespace

ResultTable metrics_report(const Scope& scope) { return Summary(scope, false).table(); }

ResultTable events_report(const Scope& scope) { return Summary(scope, true).table(); }

}  // namespace kernlane
