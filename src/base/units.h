#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace kernlane {

// Four significant digits in the unit that suits: "47.13 us". `micro` spells that prefix.
std::string format_duration(double nanos, std::string_view micro = "u");
// Seconds with every digit kept: "1.250000031 s".
std::string format_instant(Nanos nanos);
// Powers of 1024: "31.31 MiB".
std::string format_bytes(double bytes);
// Powers of 1000, as bus speeds are quoted: "12.10 GB/s".
std::string format_bandwidth(double bytes_per_second);
// "1,842,688".
std::string format_count(int64_t count);
// "1 row", "2,000 rows".
std::string count_of(int64_t count, std::string_view noun);

// Reads "1.5s", "20ms", "3us", "100ns", "2min" or "1h" exactly. Only 0 needs no unit.
std::optional<Nanos> parse_duration(std::string_view text);

}  // namespace kernlane
