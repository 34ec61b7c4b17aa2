#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kernlane {

// Nothing unless all of the text is one number that fits the type.
template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// The value of a command's option. Throws UsageError.
uint32_t parse_number(std::string_view option, std::string_view text, uint32_t least = 0);

}  // namespace kernlane
