#pragma once

// The values of each kernel's launches, gathered and ordered as nvprof does it.

#include <map>
#include <vector>

#include "nvprof/measurements.h"

namespace kernlane::nvprof {

class GaugeTotal {
 public:
  // `duration` is that of the launch, or 0.
  void add(const GaugeValue& value, Nanos duration);

  const Gauge& gauge() const { return *gauge_; }
  uint64_t count() const { return count_; }
  Value least() const { return least_; }
  Value most() const { return most_; }
  Value sum() const;
  // Whole for whole values. That of a throughput is weighted by the launches' durations.
  Value average() const;

 private:
  const Gauge* gauge_ = nullptr;
  uint64_t count_ = 0;
  Value least_;
  Value most_;
  double real_sum_ = 0;
  uint64_t whole_sum_ = 0;
  bool is_sum_whole_ = true;
  double millibytes_ = 0;
  double nanos_ = 0;
  bool has_durations_ = true;
};

struct KernelTotals {
  DeviceId device;
  std::string_view symbol;
  std::map<size_t, GaugeTotal> by_place;  // Only of valid values.
};

// Those of events or of metrics, by device.
std::vector<KernelTotals> total_launches(const View& view, const Measurements& measurements,
                                         bool of_events);
// One for each device, with no symbol.
std::vector<KernelTotals> total_instants(const View& view, const Measurements& measurements,
                                         bool of_events);

}  // namespace kernlane::nvprof
