#include "analysis/metrics/measurements.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "analysis/metrics/launch_index.h"
#include "base/demangle.h"
#include "base/key_map.h"
#include "model/counter_categories.h"
#include "model/metric_tables.h"

namespace kernlane {
namespace {

using namespace activity;

constexpr std::string_view kUnknownKernel = "<unknown kernel>";

// Where the trace states no unit, the name can give it.
std::string_view unit_in(std::string_view name) {
  if (name.find(".pct") != std::string_view::npos) return "%";
  if (name.find("_bytes") == std::string_view::npos) return "";
  if (name.ends_with(".sum.per_second")) return "bytes/s";
  return name.ends_with("_bytes") || name.ends_with(".sum") ? "bytes" : "";
}

Quantity quantity_of(MetricInfo info, bool is_event) {
  const bool is_raw = !info.is_known && !is_event;
  std::string unit(is_raw ? "raw" : unit_of(info.kind));
  if (unit.empty()) unit = unit_in(info.name);
  return {std::move(info.name), std::move(unit), info.kind, is_event, is_raw};
}

MetricValue real_value(double value, bool is_collected = true) {
  return {value, is_collected && std::isfinite(value) ? ValueState::kValid : ValueState::kMissing};
}

}  // namespace

class Measurements::Reader {
 public:
  Reader(Measurements& into, const Scope& scope, Choice choice, const Visit& visit)
      : into_(into), scope_(scope), trace_(scope.trace), choice_(choice), visit_(visit) {}

  void read() {
    read_by_id<Metric, MetricInstance, Event, EventInstance>();
    read_recorded();
    read_kernel_tracks();
    if (choice_ == Choice::kKernelsByName) return;
    read_by_id<InstantaneousMetric, InstantaneousMetricInstance, InstantaneousEvent,
               InstantaneousEventInstance>();
    read_device_tracks();
  }

 private:
  struct Chosen {
    bool but_for_name;
    bool by_name;
  };

  template <class... Row>
  void read_by_id() {
    (trace_.for_each_detail<Row>([&](SourceId source, const Row& row) { add_by_id(source, row); }),
     ...);
  }

  template <class Row>
  void add_by_id(SourceId source, const Row& row) {
    constexpr bool kIsEvent = !requires { row.flags; };
    Measurement found;
    found.quantity = by_id_.get({kIsEvent, row.id}, [&] {
      return add(
          quantity_of(kIsEvent ? describe_event(row.id) : describe_metric(row.id), kIsEvent));
    });
    if constexpr (kIsEvent) {
      found.value = decode_event(row.value);
    } else {
      found.value = decode_metric(into_[found.quantity].kind, row.value, row.flags);
    }
    if constexpr (requires { row.instance; }) found.instance = row.instance;
    if constexpr (requires { row.timestamp; }) {
      if (row.timestamp <= 0) return;
      found.occasion = whole_device(process_of(source), row.deviceId, {});
      found.sampled_at = shifted(source, row.timestamp);
    } else {
      found.occasion = launch(source, row.correlationId, kNoNumber, {}, 0);
    }
    deliver(found);
  }

  void read_recorded() {
    trace_.for_each_detail<metric::Name>([&](SourceId source, const metric::Name& row) {
      const ValueKind kind = recorded_kind(row.kind);
      const std::string_view unit = unit_of(kind).empty() ? row.unit : unit_of(kind);
      recorded_[{source, row.id}] =
          add({std::string(row.name), std::string(unit), kind, row.isEvent != 0});
    });
    // A metric comes again for each kernel of one name in a graph.
    std::map<std::tuple<SourceId, uint32_t, uint32_t, std::string_view, uint32_t>, uint32_t> seen;
    trace_.for_each_detail<metric::OfKernel>([&](SourceId source, const metric::OfKernel& row) {
      const std::string_view name = text_of(source, row.kernel);
      const uint32_t place = seen[{source, row.correlationId, row.deviceId, name, row.metric}]++;
      deliver({launch(source, row.correlationId, row.deviceId, name, place),
               recorded(source, row.metric), real_value(row.value, row.collected == 1)});
    });
    trace_.for_each_detail<metric::OfRange>([&](SourceId source, const metric::OfRange& row) {
      deliver({range(source, row), recorded(source, row.metric),
               real_value(row.value, row.collected == 1)});
    });
  }

  void read_kernel_tracks() {
    const GpuRanges& ranges = trace_.gpu_ranges;
    std::map<std::pair<DeviceId, Nanos>, std::vector<OccasionId>> kernels;
    for (const GpuRangeId range : ranges.ids()) {
      if (trace_.strings[ranges.domain[range]] != kKernelCountersCategory) continue;
      const DeviceId device = ranges.device[range];
      kernels[{device, ranges.start[range]}].push_back(
          add_kernel({.process = trace_.devices.process[device],
                      .ordinal = trace_.devices.ordinal[device],
                      .time = {ranges.start[range], ranges.start[range]}},
                     trace_.strings[ranges.name[range]]));
    }
    if (kernels.empty()) return;
    // Kernels that start together have their samples in their own order.
    std::map<std::pair<CounterId, Nanos>, size_t> seen;
    for_each_sample([](std::string_view category) { return category == kKernelCountersCategory; },
                    [&](CounterId counter, Nanos time, Measurement found) {
                      const auto there = kernels.find({trace_.counters.device[counter], time});
                      if (there == kernels.end()) return;
                      const size_t count = there->second.size();
                      found.occasion =
                          there->second[count > 1 ? seen[{counter, time}]++ % count : 0];
                      deliver(found);
                    });
  }

  void read_device_tracks() {
    const Counters& counters = trace_.counters;
    KeyMap<Key<1>, OccasionId> occasions;
    for_each_sample(holds_gpu_samples, [&](CounterId counter, Nanos time, Measurement found) {
      found.occasion = occasions.get({counter.value}, [&] {
        const DeviceId device = counters.device[counter];
        // Only its category tells apart a GPU that has no number.
        return whole_device(counters.process[counter],
                            device.valid() ? trace_.devices.ordinal[device] : kNoNumber,
                            device.valid() ? StringId{} : counters.category[counter]);
      });
      found.sampled_at = time;
      deliver(found);
    });
  }

  template <class Wanted, class Take>
  void for_each_sample(const Wanted& is_wanted, const Take& take) {
    const Counters& counters = trace_.counters;
    const Samples& samples = trace_.samples;
    std::vector<QuantityId> quantities(counters.size());
    for (const CounterId counter : counters.ids()) {
      if (!is_wanted(trace_.strings[counters.category[counter]])) continue;
      const std::string_view name = trace_.strings[counters.name[counter]];
      const std::string_view unit = trace_.strings[counters.unit[counter]];
      quantities[counter.value] =
          add({std::string(name), std::string(unit.empty() ? unit_in(name) : unit)});
    }
    for (const SampleId sample : samples.ids()) {
      const CounterId counter = samples.counter[sample];
      if (const QuantityId quantity = quantities[counter.value]; quantity.valid())
        take(counter, samples.time[sample], {{}, quantity, real_value(samples.value[sample])});
    }
  }

  void deliver(const Measurement& found) const {
    const Chosen chosen = chosen_[found.occasion.value];
    if (!chosen.but_for_name || !(chosen.by_name || is_named_[found.quantity.value])) return;
    if (found.sampled_at &&
        !scope_.has_time(into_[found.occasion].process, {*found.sampled_at, *found.sampled_at}))
      return;
    visit_(found);
  }

  QuantityId add(const Quantity& quantity) {
    const auto [entry, is_new] = known_.try_emplace(quantity, QuantityId::at(known_.size()));
    if (is_new) {
      into_.quantities_.push_back(quantity);
      is_named_.push_back(choice_ == Choice::kAnyName && scope_.has_name(quantity.name));
    }
    return entry->second;
  }

  QuantityId recorded(SourceId source, uint32_t id) {
    QuantityId& quantity = recorded_[{source, id}];
    if (!quantity.valid()) quantity = add({.name = fmt::format("metric {}", id)});
    return quantity;
  }

  OccasionId add(const Occasion& occasion, Chosen chosen) {
    if (choice_ == Choice::kKernelsByName && occasion.kind != Occasion::Kind::kKernel) chosen = {};
    into_.occasions_.push_back(occasion);
    chosen_.push_back(chosen);
    return OccasionId::at(chosen_.size() - 1);
  }

  // For what is no GPU operation, and so has no stream. A sample has a time of its own.
  bool has_place_and_time(const Occasion& occasion) const {
    const Filter& filter = scope_.question.filter;
    if (!scope_.has_process(occasion.process) || !filter.streams.empty()) return false;
    if (!filter.devices.empty() && std::ranges::count(filter.devices, occasion.ordinal) == 0)
      return false;
    if (occasion.kind == Occasion::Kind::kDevice) return true;
    if (occasion.time.empty()) return filter.window.is_whole() && !filter.range;
    return scope_.has_time(occasion.process, occasion.time);
  }

  // A kernel that the timeline lacks.
  OccasionId add_kernel(Occasion occasion, std::string_view name) {
    std::string_view& shown = shown_names_[name];
    if (shown.empty())
      shown = scope_.question.mangled ? name : into_.names_[into_.names_.intern(demangle(name))];
    occasion.name = shown;
    return add(occasion,
               {has_place_and_time(occasion), scope_.has_name(name) || scope_.has_name(shown)});
  }

  OccasionId add_kernel(GpuOpId op) {
    const GpuOps& ops = trace_.gpu_ops;
    const DeviceId device = ops.device[op];
    return add({.name = trace_.strings[scope_.shown_name(op)],
                .process = trace_.devices.process[device],
                .ordinal = trace_.devices.ordinal[device],
                .correlation = ops.correlation[op],
                .op = op,
                .time = {ops.start[op], ops.end[op]}},
               {scope_.is_chosen_but_for_name(op),
                scope_.has_name(ops.name[op]) || scope_.has_name(scope_.shown_name(op))});
  }

  OccasionId launch(SourceId source, uint32_t correlation, uint32_t ordinal, std::string_view name,
                    uint32_t place) {
    OccasionId& known = launches_[{source, correlation, ordinal, name, place}];
    if (known.valid()) return known;
    if (!index_) index_.emplace(trace_);
    if (const GpuOpId op = index_->kernel(source, correlation, name, place); op.valid())
      return known = add_kernel(op);
    Occasion occasion{
        .process = process_of(source), .ordinal = ordinal, .correlation = correlation};
    if (const ApiCallId call = index_->call(source, correlation); call.valid())
      occasion.time = {trace_.api_calls.start[call], trace_.api_calls.start[call]};
    return known = add_kernel(occasion, name.empty() ? kUnknownKernel : name);
  }

  OccasionId range(SourceId source, const metric::OfRange& row) {
    const std::string_view name = text_of(source, row.range);
    OccasionId& known = ranges_[{source, row.start, row.end, row.deviceId, name}];
    if (known.valid()) return known;
    Occasion occasion{Occasion::Kind::kRange, name, process_of(source), row.deviceId};
    if (row.start > 0 && row.end >= row.start)
      occasion.time = {shifted(source, row.start), shifted(source, row.end)};
    return known = add(occasion, {has_place_and_time(occasion) && lies_in_chosen_range(occasion),
                                  scope_.has_name(name)});
  }

  // A range that encloses the chosen one, or only touches it, does not.
  bool lies_in_chosen_range(const Occasion& range) const {
    const std::optional<std::string>& chosen = scope_.question.filter.range;
    if (!chosen || *chosen == range.name) return true;
    const TimeSpan seen = range.time.clipped_to(scope_.span());
    const Nanos last = seen.duration() > 0 ? seen.end - 1 : seen.start;
    return scope_.has_time(range.process, {seen.start, seen.start}) &&
           scope_.has_time(range.process, {last, last});
  }

  OccasionId whole_device(ProcessId process, uint32_t ordinal, StringId name) {
    return devices_.get({process.value, ordinal, name.value}, [&] {
      const Occasion occasion{Occasion::Kind::kDevice, trace_.strings[name], process, ordinal};
      return add(occasion, {has_place_and_time(occasion), !scope_.question.filter.name});
    });
  }

  std::string_view text_of(SourceId source, field::String reference) {
    if (strings_.empty()) {
      trace_.for_each_detail<StringTable>(
          [&](SourceId owner, const StringTable& row) { strings_[{owner, row._id_}] = row.value; });
    }
    const auto found = strings_.find({source, reference.id});
    return reference.id == 0 || found == strings_.end() ? "" : found->second;
  }

  ProcessId process_of(SourceId source) const { return trace_.sources[source.value].process; }
  Nanos shifted(SourceId source, Nanos time) const {
    return saturating_add(time, trace_.sources[source.value].shift);
  }

  Measurements& into_;
  const Scope& scope_;
  const Trace& trace_;
  Choice choice_;
  const Visit& visit_;

  std::vector<Chosen> chosen_;  // By occasion.
  std::vector<bool> is_named_;  // By quantity.
  std::map<Quantity, QuantityId> known_;
  KeyMap<Key<2>, QuantityId> by_id_;
  std::map<std::pair<SourceId, uint32_t>, QuantityId> recorded_;
  std::optional<LaunchIndex> index_;
  std::map<std::tuple<SourceId, uint32_t, uint32_t, std::string_view, uint32_t>, OccasionId>
      launches_;
  std::map<std::tuple<SourceId, Nanos, Nanos, uint32_t, std::string_view>, OccasionId> ranges_;
  KeyMap<Key<3>, OccasionId> devices_;
  std::map<std::pair<SourceId, int64_t>, std::string_view> strings_;
  std::map<std::string_view, std::string_view> shown_names_;
};

Needs Measurements::needs() {
  return {.links = true,
          .shapes = true,
          .details = {&Metric::schema, &MetricInstance::schema, &InstantaneousMetric::schema,
                      &InstantaneousMetricInstance::schema, &Event::schema, &EventInstance::schema,
                      &InstantaneousEvent::schema, &InstantaneousEventInstance::schema,
                      &metric::Name::schema, &metric::OfKernel::schema, &metric::OfRange::schema,
                      &StringTable::schema}};
}

void Measurements::read(const Scope& scope, Choice choice, const Visit& visit) {
  Reader(*this, scope, choice, visit).read();
}

std::string_view name_of(Occasion::Kind kind) {
  static constexpr std::array<std::string_view, 3> kNames = {"device", "range", "kernel"};
  return kNames[static_cast<size_t>(kind)];
}

long double exact_value(const Value& value) {
  return std::visit([](auto number) { return static_cast<long double>(number); }, value);
}

Cell number_cell(long double value, ValueKind kind) {
  const bool is_whole = kind != ValueKind::kDouble && kind != ValueKind::kPercent &&
                        value == std::floor(value) && std::abs(value) < 0x1p63L;
  return is_whole ? Cell{static_cast<int64_t>(value)} : Cell{static_cast<double>(value)};
}

}  // namespace kernlane
