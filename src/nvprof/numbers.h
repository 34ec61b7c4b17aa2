#pragma once

// Times, sizes and rates, scaled and rounded as nvprof does it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernlane::nvprof {

// A kNumber has no unit, but its table has a row of units.
enum class Measure : uint8_t { kNone, kNumber, kPercent, kTime, kSize, kRate };

// From ns or bytes to seconds or gigabytes.
enum class Scale : uint8_t { kBase, kKilo, kMega, kGiga };

struct Style {
  bool csv = false;
  bool has_column_units = false;   // CSV always has them.
  std::optional<Scale> time_unit;  // The same for all columns.
};

// In ns, bytes, bytes a second, or percent.
struct Quantity {
  Measure measure = Measure::kNone;
  double value = 0;
};

std::optional<Scale> find_time_unit(std::string_view name);
std::string_view unit_name(Measure measure, Scale scale);
// The smallest in which the value is below 1,000.
Scale natural_scale(Quantity quantity);

// With six decimals and no unit, as in CSV.
std::string in_full(Quantity quantity, Scale scale);
// The same, followed by the unit: its natural one, unless one is given.
std::string in_full_with_unit(Quantity quantity, std::optional<Scale> scale = std::nullopt);
// With as many digits as a column holds, and no unit.
std::string fitted(Quantity quantity, Scale scale, size_t width);
// The same, in its natural unit, which takes part of the width.
std::string fitted_with_unit(Quantity quantity, size_t width);
// Plain numbers, with an exponent if they are too long.
std::string fitted_count(uint64_t count, size_t width);
std::string fitted_real(double value, size_t width);

}  // namespace kernlane::nvprof
