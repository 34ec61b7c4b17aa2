#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace kernlane::armnn {

// Reads the fields of a packet's body. A read past the end, or a malformed string, gives zero or
// nothing and makes the cursor unsound, so a caller checks once, after a whole record.
class Cursor {
 public:
  Cursor(std::string_view body, std::endian order, size_t position = 0)
      : body_(body), position_(position), order_(order) {
    if (position > body.size()) fail();
  }

  bool is_sound() const { return is_sound_; }
  size_t position() const { return position_; }
  size_t left() const { return body_.size() - position_; }
  // Another cursor on the same body.
  Cursor at(size_t position) const { return {body_, order_, position}; }

  uint8_t u8() { return take(1) ? static_cast<uint8_t>(*last(1)) : uint8_t{0}; }
  uint16_t u16() {
    if (!take(2)) return 0;
    return is_big() ? load_big16(last(2)) : load_little<uint16_t>(last(2));
  }
  uint32_t u32() {
    if (!take(4)) return 0;
    return is_big() ? load_big32(last(4)) : load_little<uint32_t>(last(4));
  }
  uint64_t u64() {
    if (!take(8)) return 0;
    return is_big() ? load_big64(last(8)) : load_little<uint64_t>(last(8));
  }

  // Two numbers in one word.
  struct Halves {
    uint16_t high;
    uint16_t low;
  };
  Halves halves() {
    const uint32_t word = u32();
    return {static_cast<uint16_t>(word >> 16), static_cast<uint16_t>(word)};
  }

  // A length that counts the terminator, the text, the terminator, and padding to four bytes.
  std::string_view counted_text() {
    const size_t length = u32();
    if (length == 0 || !take(length) || *last(1) != '\0') return fail();
    const std::string_view text(last(length));
    position_ += std::min(-length % 4, left());
    return text;
  }

  std::string_view terminated_text() {
    const size_t end = body_.find('\0', position_);
    if (end == std::string_view::npos) return fail();
    const std::string_view text = body_.substr(position_, end - position_);
    position_ = end + 1;
    return text;
  }

 private:
  bool is_big() const { return order_ == std::endian::big; }
  const char* last(size_t count) const { return body_.data() + position_ - count; }

  bool take(size_t count) {
    if (count > left()) {
      fail();
      return false;
    }
    position_ += count;
    return true;
  }

  std::string_view fail() {
    is_sound_ = false;
    position_ = body_.size();
    return {};
  }

  std::string_view body_;
  size_t position_;
  std::endian order_;
  bool is_sound_ = true;
};

}  // namespace kernlane::armnn
