#include "base/unicode_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace kernlane {
namespace {

bool is_plain(char letter) {
  return letter >= ' ' && letter < '\x7f' && letter != '"' && letter != '\\';
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const Character character = first_character(text);
    valid +=
        character.valid && character.code != 0 ? text.substr(0, character.length) : kReplacement;
    text.remove_prefix(character.length);
  }
  return valid;
}

void append_json_string(std::string_view value, std::string& text) {
  text += '"';
  while (!value.empty()) {
    const auto plain =
        static_cast<size_t>(std::ranges::find_if_not(value, is_plain) - value.begin());
    text += value.substr(0, plain);
    value.remove_prefix(plain);
    if (value.empty()) break;
    const Character character = first_character(value);
    if (!character.valid) {
      text += kReplacement;
    } else if (character.code == '"' || character.code == '\\') {
      text += {'\\', value[0]};
    } else if (character.code < 0xa0) {
      text += fmt::format("\\u{:04x}", static_cast<uint32_t>(character.code));
    } else {
      text += value.substr(0, character.length);
    }
    value.remove_prefix(character.length);
  }
  text += '"';
}

}  // namespace kernlane
