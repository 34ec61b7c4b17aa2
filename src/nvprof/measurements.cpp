#include "nvprof/measurements.h"

#include <fmt/core.h>

#include "model/names.h"
#include "model/recorded_metrics.h"

namespace kernlane::nvprof {
namespace {

template <class Row>
constexpr bool kIsMetric = requires(Row row) { row.flags; };

template <class Row>
std::optional<uint32_t> instance_of(const Row& row) {
  if constexpr (requires { row.instance; }) {
    return row.instance;
  } else {
    return std::nullopt;
  }
}

}  // namespace

GpuOpId KernelIndex::find(SourceId source, uint32_t correlation) {
  if (!kernels_) {
    kernels_.emplace();
    const GpuOps& ops = trace_.gpu_ops;
    for (const GpuOpId op : ops.ids()) {
      if (ops.kind[op] != OpKind::kKernel || ops.launched_by_device[op]) continue;
      const SourceId owner = trace_.processes.source[trace_.devices.process[ops.device[op]]];
      kernels_->try_emplace({owner, ops.correlation[op]}, op);
    }
  }
  const auto found = kernels_->find({source, correlation});
  return found != kernels_->end() ? found->second : GpuOpId{};
}

class Measurements::Loader {
 public:
  Loader(const View& view, Measurements& loaded)
      : view_(view), trace_(view.trace), loaded_(loaded), kernels_(view.trace) {}

  template <class Row>
  void add_of_kernels() {
    trace_.for_each_detail<Row>([&](SourceId source, const Row& row) {
      loaded_.is_of_kernels_ = true;
      const GpuOpId op = kernels_.find(source, row.correlationId);
      if (!op.valid()) {
        loaded_.has_values_without_kernel_ = true;
      } else if (view_.shows(op)) {
        launch_of(op).values.push_back(decode(row));
      }
    });
  }

  template <class Row>
  void add_instants() {
    trace_.for_each_detail<Row>([&](SourceId source, const Row& row) {
      const DeviceId device = view_.find_device(source, row.deviceId);
      if (!device.valid() || !view_.shows(device) || row.timestamp <= 0) return;
      const Nanos time = saturating_add(row.timestamp, trace_.sources[source.value].shift);
      loaded_.instants_.push_back({time, device, decode(row)});
    });
  }

  void add_recorded() {
    std::map<std::pair<SourceId, uint32_t>, std::pair<const Gauge*, LegacyForm>> named;
    trace_.for_each_detail<metric::Name>([&](SourceId source, const metric::Name& name) {
      const LegacyForm form = legacy_form(name);
      named.try_emplace({source, name.id}, &recorded_gauge(name, form), form);
    });
    trace_.for_each_detail<metric::OfKernel>([&](SourceId source, const metric::OfKernel& row) {
      loaded_.is_of_kernels_ = true;
      const auto found = named.find({source, row.metric});
      if (found == named.end()) return;
      const auto& [gauge, form] = found->second;
      if (MeasuredLaunch* launch = recorded_launch(source, row))
        launch->values.push_back({gauge, form.value_of(row)});
    });
  }

 private:
  const Gauge& legacy_gauge(bool is_metric, uint32_t id, std::optional<uint32_t> instance) {
    const auto [entry, is_new] = loaded_.gauges_.try_emplace({is_metric, id, instance});
    if (is_new) {
      const MetricInfo info = is_metric ? describe_metric(id) : describe_event(id);
      entry->second = {info.name, std::string(is_metric ? metric_title(id) : ""), info.kind,
                       !is_metric, instance};
    }
    return entry->second;
  }

  const Gauge& recorded_gauge(const metric::Name& name, const LegacyForm& form) {
    if (form.id) return legacy_gauge(!form.is_event, *form.id, std::nullopt);
    const uint64_t next_id = (uint64_t{1} << 32) + own_ids_.size();
    const uint64_t id = own_ids_.try_emplace(name.name, next_id).first->second;
    const Gauge gauge{std::string(name.name), std::string(name.description), form.kind,
                      form.is_event};
    return loaded_.gauges_.try_emplace({!form.is_event, id, std::nullopt}, gauge).first->second;
  }

  template <class Row>
  GaugeValue decode(const Row& row) {
    const Gauge& gauge = legacy_gauge(kIsMetric<Row>, row.id, instance_of(row));
    if constexpr (kIsMetric<Row>) {
      return {&gauge, decode_metric(gauge.kind, row.value, row.flags)};
    } else {
      return {&gauge, decode_event(row.value)};
    }
  }

  MeasuredLaunch& launch_of(GpuOpId op) {
    const auto [entry, is_new] = loaded_.launch_of_op_.try_emplace(op, loaded_.launches_.size());
    const GpuOps& ops = trace_.gpu_ops;
    if (is_new) {
      loaded_.launches_.push_back(
          {op, ops.device[op], ops.correlation[op], trace_.strings[ops.name[op]]});
    }
    return loaded_.launches_[entry->second];
  }

  // Null if it is not shown.
  MeasuredLaunch* recorded_launch(SourceId source, const metric::OfKernel& row) {
    if (const GpuOpId op = kernels_.find(source, row.correlationId); op.valid())
      return view_.shows(op) ? &launch_of(op) : nullptr;
    const DeviceId device = view_.find_device(source, row.deviceId);
    if (!device.valid()) loaded_.has_values_without_kernel_ = true;
    const std::string_view symbol = view_.text(source, row.kernel);
    if (!device.valid() || !view_.shows(device) || !view_.shows_symbol(symbol)) return nullptr;
    const auto [entry, is_new] =
        untimed_.try_emplace({source, row.correlationId, symbol}, loaded_.launches_.size());
    if (is_new) loaded_.launches_.push_back({GpuOpId{}, device, row.correlationId, symbol});
    return &loaded_.launches_[entry->second];
  }

  const View& view_;
  const Trace& trace_;
  Measurements& loaded_;
  KernelIndex kernels_;
  std::map<std::string_view, uint64_t> own_ids_;
  std::map<std::tuple<SourceId, uint32_t, std::string_view>, size_t> untimed_;
};

std::vector<const TableSchema*> Measurements::tables() {
  using namespace activity;
  return {&Event::schema,
          &EventInstance::schema,
          &Metric::schema,
          &MetricInstance::schema,
          &InstantaneousEvent::schema,
          &InstantaneousEventInstance::schema,
          &InstantaneousMetric::schema,
          &InstantaneousMetricInstance::schema,
          &metric::Name::schema,
          &metric::OfKernel::schema};
}

Measurements::Measurements(const View& view) {
  using namespace activity;
  Loader loader(view, *this);
  loader.add_of_kernels<Event>();
  loader.add_of_kernels<EventInstance>();
  loader.add_of_kernels<Metric>();
  loader.add_of_kernels<MetricInstance>();
  loader.add_recorded();
  loader.add_instants<InstantaneousEvent>();
  loader.add_instants<InstantaneousEventInstance>();
  loader.add_instants<InstantaneousMetric>();
  loader.add_instants<InstantaneousMetricInstance>();
  order_gauges();
}

void Measurements::order_gauges() {
  size_t place = 0;
  std::map<std::pair<bool, uint64_t>, size_t> families;
  for (auto& [key, gauge] : gauges_) {
    gauge.place = gauge.family = place++;
    gauge.heading = gauge.name;
    if (!key.instance) continue;
    gauge.family = families.try_emplace({key.is_metric, key.id}, gauge.place).first->second;
    gauge.heading += fmt::format(" ({})", *key.instance);
  }
  columns_.resize(gauges_.size());
  for (const MeasuredLaunch& launch : launches_) {
    for (const GaugeValue& value : launch.values) columns_[value.gauge->place] = value.gauge;
  }
  std::erase(columns_, nullptr);
}

const MeasuredLaunch* Measurements::launch_of(GpuOpId op) const {
  const auto found = launch_of_op_.find(op);
  return found != launch_of_op_.end() ? &launches_[found->second] : nullptr;
}

}  // namespace kernlane::nvprof
