#include "formats/chrome/text_stream.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace kernlane::chrome {
namespace {

void append_utf8(char32_t code, std::string& text) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  const int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  text += static_cast<char>((0xff80U >> following) | (code >> (6 * following)));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6)
    text += static_cast<char>(0x80U | ((code >> shift) & 0x3fU));
}

}  // namespace

TextStream::TextStream(const InputFile& file) : bytes_(file) {
  std::string head(4, '\0');
  head.resize(bytes_.read(head));
  // JSON starts with ASCII, so without a mark its zero bytes tell.
  const auto is_ascii_unit = [&](size_t low) {
    return head.size() == 4 && head[low] != 0 && head[1 - low] == 0 && head[2 + low] != 0;
  };
  if (head.starts_with("\xff\xfe") || is_ascii_unit(0)) utf16_ = std::endian::little;
  if (head.starts_with("\xfe\xff") || is_ascii_unit(1)) utf16_ = std::endian::big;
  if (utf16_) {
    convert(head);
  } else {
    ready_ = head;
  }
  // Spaces, so that offsets in the text stay those of the file.
  if (ready_.starts_with("\xef\xbb\xbf")) ready_.replace(0, 3, "   ");
}

// By hand, because the C library loads its converters at run time, which the package cannot.
void TextStream::convert(std::string_view units) {
  constexpr char32_t kReplacement = 0xfffd;
  for (; units.size() >= 2; units.remove_prefix(2)) {
    const char32_t unit =
        utf16_ == std::endian::big ? load_big16(units.data()) : load_little<uint16_t>(units.data());
    const char32_t high = std::exchange(high_surrogate_, 0);
    const bool is_low = (unit & 0xfc00U) == 0xdc00;
    if (high != 0)
      append_utf8(is_low ? 0x10000 + ((high & 0x3ffU) << 10) + (unit & 0x3ffU) : kReplacement,
                  ready_);
    if ((unit & 0xfc00U) == 0xd800) {
      high_surrogate_ = unit;
    } else if (high == 0 || !is_low) {
      append_utf8(is_low ? kReplacement : unit, ready_);
    }
  }
}

size_t TextStream::read(std::span<char> room) {
  for (std::string units(utf16_ ? 65536 : 0, '\0');
       !units.empty() && ready_.size() < room.size();) {
    units.resize(bytes_.read(units));
    convert(units);
  }
  const size_t given = ready_.copy(room.data(), room.size());
  ready_.erase(0, given);
  return utf16_ ? given : given + bytes_.read(room.subspan(given));
}

bool TextStream::append_to(std::string& text, size_t count) {
  const size_t before = text.size();
  text.resize(before + count);
  text.resize(before + read(std::span(text).subspan(before)));
  return text.size() == before + count;
}

}  // namespace kernlane::chrome
