#include "analysis/metrics/roofline.h"

#include <algorithm>
#include <cmath>

namespace kernlane {
namespace {

// Launches whose time is not known count alike, and for next to nothing beside timed ones.
double weight_of(Figure seconds) {
  constexpr double kInstant = 1e-12;
  return std::max(seconds.value_or(0), kInstant);
}

}  // namespace

void Roofline::Mean::add(Figure value, double weight) {
  if (!value || !std::isfinite(*value * weight)) return;
  sum_ += *value * weight;
  weight_ += weight;
}

void Roofline::Side::add(const Load& load, double weight) {
  if (!load.percent) return;
  percent.add(load.percent, weight);
  units[load.unit] += weight;
  is_whole = is_whole && load.is_whole;
}

std::string_view Roofline::Side::busiest_unit() const {
  const auto found =
      std::ranges::max_element(units, {}, [](const auto& entry) { return entry.second; });
  return found != units.end() ? found->first : "";
}

void Roofline::Work::add(Figure done, Figure seconds, Figure most) {
  if (!done) return;
  amount.add(done);
  rate.add(over(done, seconds), weight_of(seconds));
  peak.add(most, weight_of(seconds));
}

void Roofline::add(const LaunchFigures& launch) {
  const double weight = weight_of(launch.seconds);
  ++launches_;
  occupancy_.add(launch.occupancy_percent, weight);
  dram_.add(launch.dram_bytes, launch.seconds, launch.peaks.bytes_per_second);
  for (size_t precision = 0; precision < kPrecisions.size(); ++precision) {
    arithmetic_[precision].add(launch.flops[precision], launch.seconds,
                               launch.peaks.flops_per_second[precision]);
  }
  compute_.add(launch.compute, weight);
  memory_.add(launch.memory, weight);
}

Assessment Roofline::assess() const {
  Assessment result{.occupancy_percent = occupancy_.value(),
                    .dram_bytes = dram_.amount.value(),
                    .bytes_per_second = dram_.rate.value(),
                    .peak_bytes_per_second = dram_.peak.value()};
  for (size_t precision = 0; precision < kPrecisions.size(); ++precision)
    result.flops[precision] = arithmetic_[precision].amount.value();
  place(result);
  judge(result);
  return result;
}

void Roofline::place(Assessment& result) const {
  const bool has_peaks = std::ranges::all_of(arithmetic_, [](const Work& work) {
    return work.amount.value() <= 0 || work.peak.value() > 0;
  });
  const auto* main = std::ranges::max_element(arithmetic_, {}, [&](const Work& work) {
    return has_peaks ? over(work.amount.value(), work.peak.value()) : work.amount.value();
  });
  // A kernel that has no floating-point work has no place under the roofs.
  if (main->amount.value() <= 0) return;
  result.precision = kPrecisions[static_cast<size_t>(main - arithmetic_.begin())];
  result.flops_per_second = main->rate.value();
  result.peak_flops_per_second = main->peak.value();
  result.intensity = over(main->amount.value(), result.dram_bytes);
  result.ridge = over(result.peak_flops_per_second, result.peak_bytes_per_second);
  if (!result.ridge || !result.dram_bytes) return;
  const bool is_left = result.intensity && result.intensity < result.ridge;
  result.roof = is_left ? "memory" : "compute";
  result.roof_percent = over(times(result.flops_per_second, 100),
                             is_left ? times(result.intensity, result.peak_bytes_per_second)
                                     : result.peak_flops_per_second);
}

void Roofline::judge(Assessment& result) const {
  result.compute_percent = compute_.percent.value();
  result.memory_percent = memory_.percent.value();
  const bool memory_leads = result.memory_percent >= result.compute_percent;
  if (std::max(result.compute_percent, result.memory_percent) >= kBoundPercent) {
    result.verdict = memory_leads ? "memory" : "compute";
  } else if (result.compute_percent && result.memory_percent && compute_.is_whole &&
             memory_.is_whole) {
    result.verdict = "latency";
  }
  result.busiest_unit = (memory_leads ? memory_ : compute_).busiest_unit();
}

}  // namespace kernlane
