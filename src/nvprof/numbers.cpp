#include "nvprof/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace kernlane::nvprof {
namespace {

using UnitNames = std::array<std::string_view, 4>;
constexpr UnitNames kTimeUnits = {"ns", "us", "ms", "s"};
constexpr UnitNames kSizeUnits = {"B", "KB", "MB", "GB"};
constexpr UnitNames kRateUnits = {"B/s", "KB/s", "MB/s", "GB/s"};

// Dividing by 1,000 would round some ties the other way than nvprof does.
double scaled(Quantity quantity, Scale scale) {
  constexpr std::array kTimeFactors = {1.0, 1e-3, 1e-6, 1e-9};
  const auto step = static_cast<size_t>(scale);
  if (quantity.measure == Measure::kPercent) return quantity.value;
  return quantity.measure == Measure::kTime
             ? quantity.value * kTimeFactors[step]
             : std::ldexp(quantity.value, -10 * static_cast<int>(step));
}

bool is_shown_whole(Quantity quantity, Scale scale) {
  return scale == Scale::kBase && quantity.value < 1000 &&
         (quantity.measure == Measure::kTime || quantity.measure == Measure::kSize);
}

double power_of_ten(size_t exponent) { return std::pow(10.0, static_cast<double>(exponent)); }

double rounded(double value, size_t decimals) {
  // Stored first, so that no machine fuses the product with the sum.
  const volatile double shifted = value * power_of_ten(decimals);
  return std::floor(shifted + 0.5) / power_of_ten(decimals);
}

// For a finite value above 0. Going a digit at a time decides ties as nvprof does.
std::string with_exponent(double value, size_t decimals) {
  int exponent = 0;
  for (; value >= 10; ++exponent) value /= 10;
  for (; value < 1; --exponent) value *= 10;
  return fmt::format("{:.{}e}", rounded(value, decimals) * std::pow(10.0, exponent), decimals);
}

std::string digits_of(Quantity quantity, Scale scale, size_t room) {
  if (quantity.measure == Measure::kPercent) return fmt::format("{:.2f}", quantity.value);
  if (is_shown_whole(quantity, scale)) return fmt::format("{:.0f}", quantity.value);
  const double value = scaled(quantity, scale);
  const double limit = quantity.measure == Measure::kRate ? 10'000 : 1000;
  if (value >= limit || (value > 0 && value < 0.01))
    return with_exponent(value, room > 6 ? room - 6 : 0);
  const size_t whole_digits = std::to_string(static_cast<int64_t>(value)).size();
  const size_t decimals = std::min<size_t>(room - 1 - whole_digits, 6);
  return fmt::format("{:.{}f}", rounded(value, decimals), decimals).substr(0, room);
}

}  // namespace

std::optional<Scale> find_time_unit(std::string_view name) {
  for (size_t step = 0; step < kTimeUnits.size(); ++step) {
    if (kTimeUnits[step] == name) return static_cast<Scale>(step);
  }
  return std::nullopt;
}

std::string_view unit_name(Measure measure, Scale scale) {
  const auto step = static_cast<size_t>(scale);
  switch (measure) {
    case Measure::kPercent:
      return "%";
    case Measure::kTime:
      return kTimeUnits[step];
    case Measure::kSize:
      return kSizeUnits[step];
    case Measure::kRate:
      return kRateUnits[step];
    case Measure::kNone:
    case Measure::kNumber:
      break;
  }
  return "";
}

Scale natural_scale(Quantity quantity) {
  const double step = quantity.measure == Measure::kTime ? 1000 : 1024;
  double limit = 1000;
  for (const Scale scale : {Scale::kBase, Scale::kKilo, Scale::kMega}) {
    if (quantity.value < limit) return scale;
    limit *= step;
  }
  return Scale::kGiga;
}

std::string in_full(Quantity quantity, Scale scale) {
  return fmt::format("{:.{}f}", scaled(quantity, scale), is_shown_whole(quantity, scale) ? 0 : 6);
}

std::string in_full_with_unit(Quantity quantity, std::optional<Scale> scale) {
  const Scale chosen = scale.value_or(natural_scale(quantity));
  return in_full(quantity, chosen).append(unit_name(quantity.measure, chosen));
}

std::string fitted(Quantity quantity, Scale scale, size_t width) {
  return digits_of(quantity, scale, width);
}

std::string fitted_with_unit(Quantity quantity, size_t width) {
  const Scale scale = natural_scale(quantity);
  const std::string_view unit = unit_name(quantity.measure, scale);
  return digits_of(quantity, scale, width - unit.size()).append(unit);
}

std::string fitted_count(uint64_t count, size_t width) {
  constexpr size_t kMostDigits = 10;
  std::string digits = std::to_string(count);
  if (digits.size() <= std::min(width, kMostDigits)) return digits;
  return with_exponent(static_cast<double>(count), width - 6);
}

std::string fitted_real(double value, size_t width) {
  std::string digits = fmt::format("{:f}", value);
  if (digits.size() <= width || value < 0 || !std::isfinite(value)) return digits;
  return value < 1000 ? digits.substr(0, width) : with_exponent(value, width - 6);
}

}  // namespace kernlane::nvprof
