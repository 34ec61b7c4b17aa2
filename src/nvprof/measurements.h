#pragma once

// The values of metrics and events, from nvprof's records or from a recording's.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/metric_values.h"
#include "nvprof/profile.h"

namespace kernlane::nvprof {

// A metric or an event, or one instance of it.
struct Gauge {
  std::string name;
  std::string description;
  ValueKind kind = ValueKind::kUint64;
  bool is_event = false;
  std::optional<uint32_t> instance;
  std::string heading;  // "ipc", or "ipc (3)" for an instance.
  size_t place = 0;     // Among all gauges.
  size_t family = 0;    // The place of its first instance, or its own.
};

struct GaugeValue {
  const Gauge* gauge;
  MetricValue value;
};

struct MeasuredLaunch {
  GpuOpId op;  // None if a recording has its values but not its times.
  DeviceId device;
  uint32_t correlation = 0;
  std::string_view symbol;
  std::vector<GaugeValue> values;
};

// A value that was read at a moment, whatever was running.
struct InstantValue {
  Nanos time;
  DeviceId device;
  GaugeValue reading;
};

// The kernels of each source by their correlation ids.
class KernelIndex {
 public:
  explicit KernelIndex(const Trace& trace) : trace_(trace) {}
  // The first, if a graph launched several.
  GpuOpId find(SourceId source, uint32_t correlation);

 private:
  const Trace& trace_;
  std::optional<std::map<std::pair<SourceId, uint32_t>, GpuOpId>> kernels_;  // Built on first use.
};

// What a View shows of them.
class Measurements {
 public:
  static std::vector<const TableSchema*> tables();

  explicit Measurements(const View& view);
  Measurements(const Measurements&) = delete;
  Measurements& operator=(const Measurements&) = delete;

  // Whether the trace has values of kernels, even if none of them is shown.
  bool is_of_kernels() const { return is_of_kernels_; }
  bool has_values_without_kernel() const { return has_values_without_kernel_; }
  // Those of launches. Events come first, and all are in the order of their ids.
  const std::vector<const Gauge*>& columns() const { return columns_; }
  // In the order of their first values.
  const std::vector<MeasuredLaunch>& launches() const { return launches_; }
  const MeasuredLaunch* launch_of(GpuOpId op) const;
  const std::vector<InstantValue>& instants() const { return instants_; }

 private:
  class Loader;
  struct GaugeKey {
    bool is_metric;
    uint64_t id;  // Above 32 bits for a name that nvprof lacks.
    std::optional<uint32_t> instance;
    auto operator<=>(const GaugeKey&) const = default;
  };

  void order_gauges();

  std::map<GaugeKey, Gauge> gauges_;
  std::vector<const Gauge*> columns_;
  std::vector<MeasuredLaunch> launches_;
  std::map<GpuOpId, size_t> launch_of_op_;
  std::vector<InstantValue> instants_;
  bool is_of_kernels_ = false;
  bool has_values_without_kernel_ = false;
};

}  // namespace kernlane::nvprof
