#include "formats/chrome/mender.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "formats/chrome/numbers.h"

namespace kernlane::chrome {
namespace {

constexpr size_t kLongestEscape = 12;

// The code of a \uXXXX at the start, or -1.
int32_t escaped_unit(std::string_view text) {
  uint16_t code = 0;
  const bool is_one =
      text.size() >= 6 && text.starts_with("\\u") &&
      std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr == text.data() + 6;
  return is_one ? code : -1;
}

// 0 if the escape at the start is not valid. Half a surrogate pair is not.
size_t escape_length(std::string_view text) {
  if (text.size() >= 2 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos)
    return 2;
  const int32_t unit = escaped_unit(text);
  if (unit < 0 || (unit & 0xfc00) == 0xdc00) return 0;
  if ((unit & 0xfc00) != 0xd800) return 6;
  return (escaped_unit(text.substr(6)) & ~0x3ff) == 0xdc00 ? kLongestEscape : 0;
}

// Such a string was never escaped, so in C:\new\data the \n is no line feed either.
bool has_bare_backslash(std::string_view content) {
  for (size_t at = content.find('\\'); at != std::string_view::npos;
       at = content.find('\\', at + 2)) {
    if (escape_length(content.substr(at)) == 0 && escaped_unit(content.substr(at)) < 0) return true;
  }
  return false;
}

}  // namespace

size_t skip_spaces(std::string_view text, size_t position) {
  while (position < text.size() && (text[position] == ' ' || text[position] == '\n' ||
                                    text[position] == '\r' || text[position] == '\t'))
    ++position;
  return position;
}

Mender::Outcome Mender::read(std::string_view text, Effort effort) {
  text_ = text;
  position_ = 0;
  is_mending_ = effort == Effort::kMend;
  mended_.clear();
  if (!value(Place::kMember, 0)) return failure_;
  return is_mending_ ? Outcome::kMended : Outcome::kSound;
}

bool Mender::fail(Outcome why) {
  failure_ = why == Outcome::kBroken && position_ >= text_.size() ? Outcome::kUnfinished : why;
  return false;
}

// Zero at the end.
char Mender::next_after_spaces(size_t& position) const {
  position = skip_spaces(text_, position);
  return position < text_.size() ? text_[position] : '\0';
}

void Mender::write(std::string_view text) {
  if (is_mending_) mended_ += text;
}

bool Mender::value(Place place, size_t depth) {
  switch (next_after_spaces(position_)) {
    case '{':
      return container('}', depth + 1);
    case '[':
      return container(']', depth + 1);
    case '"':
      return is_mending_ ? mend_string(place) : check_string();
    default:
      return word();
  }
}

bool Mender::container(char closer, size_t depth) {
  if (depth > kDeepestNesting) return fail(Outcome::kTooDeep);
  write(text_.substr(position_++, 1));
  for (bool is_first = true;; is_first = false) {
    size_t commas = 0;
    for (; next_after_spaces(position_) == ','; ++position_) ++commas;
    const char next = next_after_spaces(position_);
    if (next == '\0') return fail();
    if (!is_mending_ && commas != (is_first || next == closer ? 0 : 1)) return fail();
    if (next == closer) break;
    if (next == '}' || next == ']') return fail();
    if (!is_first) write(",");
    if (!(closer == '}' ? member(depth) : value(Place::kElement, depth))) return false;
  }
  write(text_.substr(position_++, 1));
  return true;
}

bool Mender::member(size_t depth) {
  if (text_[position_] != '"') return fail();
  if (!value(Place::kKey, depth)) return false;
  if (next_after_spaces(position_) != ':') return fail();
  write(text_.substr(position_++, 1));
  return value(Place::kMember, depth);
}

bool Mender::word() {
  const size_t end = text_.find_first_of(std::string_view(",]}\n\r\"{\0", 8), position_);
  if (end == std::string_view::npos) return fail(Outcome::kUnfinished);
  std::string_view bare = text_.substr(position_, end - position_);
  bare = bare.substr(0, bare.find_last_not_of(" \t") + 1);
  const bool is_valid = bare == "true" || bare == "false" || bare == "null" ||
                        (!bare.empty() && number_length(bare) == bare.size());
  if (!is_valid && (!is_mending_ || text_[end] == '"' || text_[end] == '{' || text_[end] == '\0'))
    return fail();
  position_ += bare.size();
  if (is_valid || bare.empty()) {
    write(is_valid ? bare : "null");
  } else {
    write_string(bare);
  }
  return true;
}

bool Mender::check_string() {
  for (++position_; position_ < text_.size();) {
    const auto byte = static_cast<uint8_t>(text_[position_]);
    size_t length = byte >= ' ' ? 1 : 0;
    if (byte == '\\') {
      length = escape_length(text_.substr(position_));
    } else if (byte >= 0x80) {
      const Character character = first_character(text_.substr(position_));
      length = character.valid ? character.length : 0;
    }
    if (length == 0) return fail();
    position_ += length;
    if (byte == '"') return true;
  }
  return fail();
}

bool Mender::is_key_at(size_t position) const {
  constexpr size_t kLongestKey = 128;
  if (next_after_spaces(position) != '"') return false;
  const size_t length = text_.substr(position + 1, kLongestKey).find_first_of("\"\n");
  if (length == std::string_view::npos) return false;
  position += length + 2;
  return text_[position - 1] == '"' && next_after_spaces(position) == ':';
}

// A quote ends a string only if what follows is what can follow a string there.
bool Mender::can_end_string(size_t after, Place place, bool is_escaped) const {
  const char next = next_after_spaces(after);
  if (place == Place::kKey) return next == ':' && !is_escaped;
  if (place == Place::kMember && is_key_at(next == ',' ? after + 1 : after)) return true;
  if (is_escaped || next == '\0') return !is_escaped;
  const char closer = place == Place::kMember ? '}' : ']';
  const char following = next_after_spaces(++after);
  if (next == closer)
    return std::string_view(",}]{\0", 5).find(following) != std::string_view::npos;
  if (next != ',') return false;
  return following == closer || following == ',' ||
         (place == Place::kElement &&
          std::string_view("\"[{-0123456789").find(following) != std::string_view::npos);
}

bool Mender::mend_string(Place place) {
  const size_t start = position_ + 1;
  bool is_raw = false;
  for (size_t quote = text_.find('"', start), checked = start; quote != std::string_view::npos;
       checked = quote + 1, quote = text_.find('"', checked)) {
    // Up to the quote and with it, so that a valid \" does not look bare.
    is_raw = is_raw || has_bare_backslash(text_.substr(checked, quote + 1 - checked));
    const size_t backslashes = quote - 1 - text_.find_last_not_of('\\', quote - 1);
    if (!can_end_string(quote + 1, place, backslashes % 2 == 1 && !is_raw)) continue;
    const std::string_view content = text_.substr(start, quote - start);
    // No profiler writes these, but a crash leaves them where pages were never saved.
    if (content.find(std::string_view("\0\0\0\0", 4)) != std::string_view::npos) return fail();
    write_string(content);
    position_ = quote + 1;
    return true;
  }
  return fail(Outcome::kUnfinished);
}

void Mender::write_string(std::string_view content) {
  constexpr std::string_view kReplacement = "\\ufffd";
  const bool is_raw = has_bare_backslash(content);
  mended_ += '"';
  while (!content.empty()) {
    const Character character = first_character(content);
    size_t length = character.length;
    if (content[0] == '\\' && !is_raw) {
      const size_t escape = escape_length(content);
      length = escape != 0 ? escape : 6;
      mended_ += escape != 0 ? content.substr(0, escape) : kReplacement;
    } else if (!character.valid) {
      mended_ += kReplacement;
    } else if (character.code < ' ' || character.code == '"' || character.code == '\\') {
      mended_ += fmt::format("\\u{:04x}", static_cast<uint32_t>(character.code));
    } else {
      mended_ += content.substr(0, length);
    }
    content.remove_prefix(std::min(length, content.size()));
  }
  mended_ += '"';
}

}  // namespace kernlane::chrome
