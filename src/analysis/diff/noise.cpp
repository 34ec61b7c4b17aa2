#include "analysis/diff/noise.h"

#include <algorithm>

#include "analysis/diff/student_t.h"

namespace kernlane {
namespace {

// The variance of a side's mean, and the degrees of freedom behind it.
struct Doubt {
  double variance;
  double degrees;
};

Spread spread_of(std::span<const Estimate> runs) {
  Spread spread;
  for (const Estimate& run : runs) spread.add(run.mean);
  return spread;
}

Doubt between_runs(const Spread& runs) {
  const auto count = static_cast<double>(runs.count());
  return {runs.variance() / count, count - 1};
}

Doubt between_steps(const Estimate& run) {
  return {run.error * run.error, static_cast<double>(run.steps) - 1};
}

// By Welch and Satterthwaite.
Doubt combine(Doubt one, Doubt other) {
  const double variance = one.variance + other.variance;
  if (variance == 0) return {0, 1};
  const double share = one.variance / variance;
  return {variance,
          1 / ((share * share / one.degrees) + ((1 - share) * (1 - share) / other.degrees))};
}

}  // namespace

void Spread::add(double value) {
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(++count_);
  squares_ += distance * (value - mean_);
}

void Spread::pad_to(size_t count) {
  if (count <= count_) return;
  const double share = static_cast<double>(count_) / static_cast<double>(count);
  squares_ += mean_ * mean_ * share * static_cast<double>(count - count_);
  mean_ *= share;
  count_ = count;
}

double Spread::variance() const {
  return count_ < 2 ? 0 : squares_ / static_cast<double>(count_ - 1);
}

NoiseSource noise_source(std::span<const Estimate> before, std::span<const Estimate> after) {
  if (before.size() > 1 && after.size() > 1) return NoiseSource::kRuns;
  if (before.size() > 1 || after.size() > 1) return NoiseSource::kOneSide;
  return std::min(before[0].steps, after[0].steps) > 1 ? NoiseSource::kSteps : NoiseSource::kNone;
}

Change estimate_change(std::span<const Estimate> before, std::span<const Estimate> after,
                       double chance) {
  const Spread earlier = spread_of(before);
  const Spread later = spread_of(after);
  Change change{earlier.mean(), later.mean()};
  Doubt doubt{};
  switch (noise_source(before, after)) {
    case NoiseSource::kNone:
      return change;
    case NoiseSource::kSteps:
      doubt = combine(between_steps(before[0]), between_steps(after[0]));
      break;
    case NoiseSource::kOneSide: {
      const Spread& several = before.size() > 1 ? earlier : later;
      doubt = between_runs(several);
      doubt.variance += several.variance();
      break;
    }
    case NoiseSource::kRuns:
      doubt = combine(between_runs(earlier), between_runs(later));
      break;
  }
  change.margin = critical_t(chance, doubt.degrees) * std::sqrt(doubt.variance);
  return change;
}

}  // namespace kernlane
