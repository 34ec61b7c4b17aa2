#include "render/plain_values.h"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace kernlane {

char* write_number(int64_t value, Unit unit, char* out) {
  if (unit == Unit::kAddress)
    return fmt::format_to(out, FMT_COMPILE("0x{:x}"), static_cast<uint64_t>(value));
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

char* write_number(double value, Unit unit, char* out) {
  // JSON has no infinity, which a damaged multiplier can lead to.
  if (unit == Unit::kReal) {
    constexpr double kLargest = std::numeric_limits<double>::max();
    return fmt::format_to(out, FMT_COMPILE("{}"),
                          std::isnan(value) ? 0 : std::clamp(value, -kLargest, kLargest));
  }
  const bool is_fine = unit == Unit::kPercent || unit == Unit::kShare || unit == Unit::kNumber;
  char* end =
      std::to_chars(out, out + kLongestNumber, value, std::chars_format::fixed, is_fine ? 6 : 1)
          .ptr;
  if (unit != Unit::kNumber) return end;
  while (end[-1] == '0') --end;
  return end[-1] == '.' ? end - 1 : end;
}

}  // namespace kernlane
