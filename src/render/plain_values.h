#pragma once

// Values as programs get them, in CSV and JSON.

#include <cstdint>
#include <string>
#include <string_view>

#include "result/table.h"

namespace kernlane {

// Room for any number.
inline constexpr size_t kLongestNumber = 330;

// These write at `out` and return the end.
char* write_number(int64_t value, Unit unit, char* out);
char* write_number(double value, Unit unit, char* out);

}  // namespace kernlane
