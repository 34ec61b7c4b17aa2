#include "view/json.h"

#include <fmt/core.h>

#include <cmath>

#include "base/unicode_text.h"

namespace kernlane::view {

void Json::separate() {
  if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':')
    text_ += ',';
}

Json& Json::key(std::string_view name) {
  value(name);
  text_ += ':';
  return *this;
}

Json& Json::value(std::string_view text) {
  separate();
  append_json_string(text, text_);
  return *this;
}

Json& Json::value(double number) {
  return std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
}

Json& Json::value(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return value(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return value(*real);
  if (const auto* text = std::get_if<std::string_view>(&cell)) return value(*text);
  return null();
}

Json& Json::raw(std::string_view json) {
  separate();
  text_ += json;
  return *this;
}

}  // namespace kernlane::view
