#include "render/html_markup.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>

#include "base/text.h"
#include "render/shown_columns.h"

namespace kernlane {
namespace {

constexpr size_t kLongestText = 2000;

}  // namespace

Markup::Attribute::Attribute(Literal key, double number)
    : name(key.text), value(fmt::format("{}", std::round(number * 10) / 10)) {}

void Markup::element(Literal tag, Attributes attributes, const Body& body) {
  text_.append("<").append(tag.text);
  for (const Attribute& attribute : attributes) {
    if (attribute.value.empty()) continue;
    text_.append(" ").append(attribute.name).append("=\"");
    escape(attribute.value);
    text_ += '"';
  }
  text_ += '>';
  body();
  text_.append("</").append(tag.text).append(">");
}

void Markup::element(Literal tag, Attributes attributes, std::string_view content) {
  element(tag, attributes, [&] { text(content); });
}

void Markup::link(std::string_view place, const Body& body) {
  if (!is_for_viewer() || place.empty()) return body();
  element("a", {{"href", place}}, body);
}

void Markup::text(std::string_view content) { escape(abridged(content, kLongestText)); }

void Markup::prose(std::string_view sentence) {
  const std::string spelt = with_micro_sign(abridged(sentence, kLongestText), true);
  std::string_view rest = spelt;
  while (true) {
    const size_t open = rest.find('`');
    const size_t close = open == std::string_view::npos ? open : rest.find('`', open + 1);
    if (close == std::string_view::npos) return escape(rest);
    escape(rest.substr(0, open));
    element("code", {}, rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
  }
}

void Markup::escape(std::string_view content) {
  for (const char letter : printable(content)) {
    if (std::string_view("&<>\"").find(letter) == std::string_view::npos) {
      text_ += letter;
    } else {
      text_ += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
}

std::string abridged(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) --most;
  return std::string(text.substr(0, most)) + "…";
}

std::string timeline_place(TimeSpan time, std::string_view record) {
  if (time.empty()) return "";
  const Nanos margin = std::max<Nanos>(time.duration() / 10, 100);
  const std::string chosen = record.empty() ? fmt::format("span={},{}", time.start, time.end)
                                            : fmt::format("select={}", record);
  return fmt::format("#/timeline?from={}&to={}&{}", std::max(time.start, margin) - margin,
                     saturating_add(time.end, margin), chosen);
}

std::string named_place(std::string_view page, std::string_view name) {
  std::string place = fmt::format("#/{}?name=", page);
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if ((byte < 0x80 && std::isalnum(byte) != 0) || letter == '_' || letter == '-') {
      place += letter;
    } else {
      place += fmt::format("%{:02X}", byte);
    }
  }
  return place;
}

}  // namespace kernlane
