#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "result/table.h"

namespace kernlane::view {

// Writes JSON, and puts in the commas:
//   json.object([&] { json.field("name", name).key("rows").array([&] { json.value(1); }); });
class Json {
 public:
  template <std::invocable Fill>
  Json& object(const Fill& fill) {
    return enclose('{', fill, '}');
  }
  template <std::invocable Fill>
  Json& array(const Fill& fill) {
    return enclose('[', fill, ']');
  }
  // An array of plain values.
  template <std::ranges::range Values>
  Json& values(const Values& all) {
    return array([&] {
      for (const auto& one : all) value(one);
    });
  }

  Json& key(std::string_view name);
  template <class Value>
  Json& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  Json& null() { return raw("null"); }
  Json& value(std::string_view text);
  Json& value(const std::string& text) { return value(std::string_view(text)); }
  Json& value(const char* text) { return value(std::string_view(text)); }
  Json& value(bool truth) { return raw(truth ? "true" : "false"); }
  // What is not finite becomes null.
  Json& value(double number);
  template <std::integral Integer>
  Json& value(Integer number) {
    return raw(std::to_string(number));
  }
  template <class Value>
  Json& value(const std::optional<Value>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  Json& value(const Cell& cell);
  // Text that is JSON already.
  Json& raw(std::string_view json);

  std::string take() { return std::move(text_); }

 private:
  template <class Fill>
  Json& enclose(char opening, const Fill& fill, char closing) {
    separate();
    text_ += opening;
    fill();
    text_ += closing;
    return *this;
  }
  void separate();

  std::string text_;
};

}  // namespace kernlane::view
