#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "base/durations.h"

namespace kernlane {
namespace {

// The unit is chosen after rounding, so that 999,996 ns is "1.000 ms" and not "1000.0 us".
std::string format_scaled(double value, double step, std::span<const std::string_view> units) {
  size_t unit = 0;
  while (unit + 1 < units.size() && std::abs(value) >= step - (unit == 0 ? 0.5 : 0.05)) {
    value /= step;
    ++unit;
  }
  const double size = std::abs(value);
  int decimals = 3;
  if (size >= 9.9995) decimals = 2;
  if (size >= 99.995) decimals = 1;
  if (size >= 999.95 || unit == 0) decimals = 0;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string format_duration(double nanos, std::string_view micro) {
  const std::string microseconds = std::string(micro) + "s";
  const std::array<std::string_view, 4> units = {"ns", microseconds, "ms", "s"};
  return format_scaled(nanos, 1000, units);
}

std::string format_instant(Nanos nanos) {
  return fmt::format("{}{}.{:09} s", nanos < 0 ? "-" : "", std::abs(nanos / kSecond),
                     std::abs(nanos % kSecond));
}

std::string format_bytes(double bytes) {
  static constexpr std::array<std::string_view, 6> kUnits = {"B",   "KiB", "MiB",
                                                             "GiB", "TiB", "PiB"};
  return format_scaled(bytes, 1024, kUnits);
}

std::string format_bandwidth(double bytes_per_second) {
  static constexpr std::array<std::string_view, 5> kUnits = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"};
  return format_scaled(bytes_per_second, 1000, kUnits);
}

std::string format_count(int64_t count) {
  std::string text = std::to_string(count);
  const size_t first_digit = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > first_digit + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::optional<Nanos> parse_duration(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, Nanos>, 7> kUnits = {{
      {"ns", 1},
      {"us", 1'000},
      {"µs", 1'000},
      {"ms", 1'000'000},
      {"s", 1'000'000'000},
      {"min", 60'000'000'000},
      {"h", 3'600'000'000'000},
  }};
  if (text == "0") return 0;
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  std::string_view unit_name = text.substr(number.size());
  if (unit_name.starts_with(' ')) unit_name.remove_prefix(1);
  const auto* unit =
      std::ranges::find(kUnits, unit_name, [](const auto& entry) { return entry.first; });
  const auto points = static_cast<size_t>(std::ranges::count(number, '.'));
  if (unit == kUnits.end() || points > 1 || number.size() == points) return std::nullopt;

  const size_t point = std::min(number.find('.'), number.size());
  Nanos whole = 0;
  for (const char digit : number.substr(0, point)) {
    if (__builtin_mul_overflow(whole, 10, &whole) ||
        __builtin_add_overflow(whole, digit - '0', &whole)) {
      return std::nullopt;
    }
  }
  Nanos fraction = 0;
  for (size_t place = number.size(); place > point + 1; --place) {
    fraction = (fraction + (number[place - 1] - '0') * unit->second) / 10;
  }
  if (__builtin_mul_overflow(whole, unit->second, &whole) ||
      __builtin_add_overflow(whole, fraction, &whole)) {
    return std::nullopt;
  }
  return whole;
}

}  // namespace kernlane
