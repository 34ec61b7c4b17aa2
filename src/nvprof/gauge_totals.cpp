#include "nvprof/gauge_totals.h"

#include <algorithm>
#include <cmath>

namespace kernlane::nvprof {
namespace {

constexpr double kNanosPerMilli = 1e6;

// nvprof lists kernels as they lie in a hash table, and scripts pick its rows by position.
void order_as_hashed(std::span<KernelTotals> kernels) {
  size_t buckets = 64;
  while (kernels.size() * 4 > buckets * 3) buckets *= 2;
  std::map<std::string_view, size_t> bucket_of;
  for (const KernelTotals& kernel : kernels) {
    size_t hash = 0;
    for (const char byte : kernel.symbol) hash = (hash * 31) + static_cast<uint8_t>(byte);
    bucket_of[kernel.symbol] = hash % buckets;
  }
  std::ranges::stable_sort(kernels, {},
                           [&](const KernelTotals& kernel) { return bucket_of[kernel.symbol]; });
}

class Gatherer {
 public:
  explicit Gatherer(bool of_events) : of_events_(of_events) {}

  void add(DeviceId device, std::string_view symbol, std::span<const GaugeValue> values,
           Nanos duration) {
    KernelTotals* kernel = nullptr;
    for (const GaugeValue& value : values) {
      if (value.gauge->is_event != of_events_ || value.value.state != ValueState::kValid) continue;
      if (kernel == nullptr) kernel = &totals_of(device, symbol);
      kernel->by_place[value.gauge->place].add(value, duration);
    }
  }

  std::vector<KernelTotals> ordered(const View& view) {
    std::vector<KernelTotals> all;
    for (const DeviceId device : view.devices()) {
      std::vector<KernelTotals>& kernels = by_device_[device];
      order_as_hashed(kernels);
      std::ranges::move(kernels, std::back_inserter(all));
    }
    return all;
  }

 private:
  KernelTotals& totals_of(DeviceId device, std::string_view symbol) {
    std::vector<KernelTotals>& kernels = by_device_[device];
    const auto [entry, is_new] = positions_.try_emplace({device, symbol}, kernels.size());
    if (is_new) kernels.push_back({device, symbol});
    return kernels[entry->second];
  }

  bool of_events_;
  std::map<DeviceId, std::vector<KernelTotals>> by_device_;
  std::map<std::pair<DeviceId, std::string_view>, size_t> positions_;
};

}  // namespace

void GaugeTotal::add(const GaugeValue& value, Nanos duration) {
  const Value& number = value.value.value;
  gauge_ = value.gauge;
  if (count_++ == 0) least_ = most_ = number;
  least_ = std::min(least_, number);
  most_ = std::max(most_, number);
  real_sum_ += as_real(number);
  const auto* whole = std::get_if<uint64_t>(&number);
  is_sum_whole_ = is_sum_whole_ && whole != nullptr && *whole <= UINT64_MAX - whole_sum_;
  if (is_sum_whole_) whole_sum_ += *whole;
  // Truncated as by nvprof, whose average can therefore be a little below its minimum.
  millibytes_ += std::trunc(as_real(number) * static_cast<double>(duration) / kNanosPerMilli);
  nanos_ += static_cast<double>(duration);
  has_durations_ = has_durations_ && duration > 0;
}

Value GaugeTotal::sum() const { return is_sum_whole_ ? Value{whole_sum_} : Value{real_sum_}; }

Value GaugeTotal::average() const {
  if (gauge_->kind == ValueKind::kThroughput && has_durations_)
    return std::trunc(millibytes_ * kNanosPerMilli / nanos_);
  if (is_sum_whole_) return whole_sum_ / count_;
  return real_sum_ / static_cast<double>(count_);
}

std::vector<KernelTotals> total_launches(const View& view, const Measurements& measurements,
                                         bool of_events) {
  const GpuOps& ops = view.trace.gpu_ops;
  Gatherer gatherer(of_events);
  for (const MeasuredLaunch& launch : measurements.launches()) {
    const Nanos duration = launch.op.valid() ? ops.end[launch.op] - ops.start[launch.op] : 0;
    gatherer.add(launch.device, launch.symbol, launch.values, duration);
  }
  return gatherer.ordered(view);
}

std::vector<KernelTotals> total_instants(const View& view, const Measurements& measurements,
                                         bool of_events) {
  Gatherer gatherer(of_events);
  for (const InstantValue& instant : measurements.instants())
    gatherer.add(instant.device, "", {&instant.reading, 1}, 0);
  return gatherer.ordered(view);
}

}  // namespace kernlane::nvprof
