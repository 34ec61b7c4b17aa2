#pragma once

// JSON's numbers, from their digits. A double would round a time of 19 digits to 0.25 us.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernlane::chrome {

// How much of the start of `text` is a number; 0 if none is.
size_t number_length(std::string_view text);

// The number times 10 to the power of `scale`, to the nearest integer. Nothing if the text is no
// number, or the result does not fit.
std::optional<int64_t> parse_scaled(std::string_view number, int scale);
std::optional<double> parse_real(std::string_view number);

// One spelling for each value, so that 1.0, 1e0 and 1 are the same.
void append_number(std::string_view number, std::string& text);

}  // namespace kernlane::chrome
