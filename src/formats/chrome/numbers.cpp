#include "formats/chrome/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parse.h"

namespace kernlane::chrome {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

struct Decimal {
  bool is_negative = false;
  std::string_view whole;  // Empty if it is no number.
  std::string_view fraction;
  int exponent = 0;
};

Decimal take_decimal(std::string_view& text) {
  constexpr int kLargestExponent = 9999;
  Decimal decimal{take(text, '-'), take_digits(text), {}, 0};
  if (take(text, '.')) {
    decimal.fraction = take_digits(text);
    if (decimal.fraction.empty()) return {};
  }
  if (!take(text, 'e') && !take(text, 'E')) return decimal;
  const bool is_tiny = !take(text, '+') && take(text, '-');
  const std::string_view digits = take_digits(text);
  if (digits.empty()) return {};
  for (const char digit : digits)
    decimal.exponent = std::min(kLargestExponent, (10 * decimal.exponent) + (digit - '0'));
  if (is_tiny) decimal.exponent = -decimal.exponent;
  return decimal;
}

// The usual case in one pass: digits, at most `scale` of them after a point, and no overflow.
std::optional<int64_t> parse_plain(std::string_view number, int scale) {
  constexpr size_t kSafeDigits = 18;
  const size_t size = number.size();
  uint64_t value = 0;
  size_t point = size;
  for (size_t place = 0; place < size; ++place) {
    if (is_digit(number[place])) {
      value = (10 * value) + static_cast<uint64_t>(number[place] - '0');
    } else if (number[place] == '.' && point == size && place + 1 < size) {
      point = place;
    } else {
      return std::nullopt;
    }
  }
  const int decimals = point == size ? 0 : static_cast<int>(size - point - 1);
  if (point == 0 || decimals > scale || point + static_cast<size_t>(scale) > kSafeDigits)
    return std::nullopt;
  for (int missing = scale - decimals; missing > 0; --missing) value *= 10;
  return static_cast<int64_t>(value);
}

}  // namespace

size_t number_length(std::string_view text) {
  const size_t before = text.size();
  return take_decimal(text).whole.empty() ? 0 : before - text.size();
}

std::optional<int64_t> parse_scaled(std::string_view number, int scale) {
  if (number.empty()) return std::nullopt;
  if (const std::optional<int64_t> plain = parse_plain(number, scale)) return plain;
  const Decimal decimal = take_decimal(number);
  if (decimal.whole.empty() || !number.empty()) return std::nullopt;
  const auto digit_at = [&](int64_t place) -> uint64_t {
    const auto index = static_cast<size_t>(place);
    if (index < decimal.whole.size()) return static_cast<uint64_t>(decimal.whole[index] - '0');
    const size_t after = index - decimal.whole.size();
    return after < decimal.fraction.size() ? static_cast<uint64_t>(decimal.fraction[after] - '0')
                                           : 0;
  };
  const int64_t kept = std::ssize(decimal.whole) + decimal.exponent + scale;
  uint64_t value = 0;
  for (int64_t place = 0; place < kept; ++place) {
    if (value > INT64_MAX / 10) return std::nullopt;
    value = (10 * value) + digit_at(place);
  }
  if (kept >= 0 && digit_at(kept) >= 5) ++value;
  if (value > INT64_MAX) return std::nullopt;
  return decimal.is_negative ? -static_cast<int64_t>(value) : static_cast<int64_t>(value);
}

std::optional<double> parse_real(std::string_view number) {
  const std::optional<double> value = parse_whole<double>(number);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

void append_number(std::string_view number, std::string& text) {
  const bool is_integer = number.find_first_of(".eE") == std::string_view::npos;
  const std::optional<double> real = is_integer ? std::nullopt : parse_real(number);
  if (!real) {
    text += number;
  } else if (const auto whole = parse_scaled(number, 0); whole && *real == std::round(*real)) {
    text += std::to_string(*whole);
  } else {
    fmt::format_to(std::back_inserter(text), "{}", *real);
  }
}

}  // namespace kernlane::chrome
