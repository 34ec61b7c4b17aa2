#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernlane::chrome {

inline constexpr size_t kDeepestNesting = 100;

// The first place from `position` on that is not white space, or the text's size.
size_t skip_spaces(std::string_view text, size_t position);

// Finds where a JSON value ends and, if it is not valid, writes a valid one for it. It mends what
// profilers really write: quotes, backslashes and control bytes that are not escaped, bytes that
// are not UTF-8, bare words, and commas that are missing or left over.
class Mender {
 public:
  enum class Outcome : uint8_t { kSound, kMended, kUnfinished, kBroken, kTooDeep };
  enum class Effort : uint8_t { kCheck, kMend };

  // The value is at the start of `text`, and is an event or a member of an object.
  Outcome read(std::string_view text, Effort effort);

  // After kSound or kMended: how much of the text it took, and its valid form.
  size_t length() const { return position_; }
  std::string_view value() const { return is_mending_ ? mended_ : text_.substr(0, position_); }

 private:
  enum class Place : uint8_t { kKey, kMember, kElement };

  // Each returns false on a fault, which is then in `failure_`.
  bool value(Place place, size_t depth);
  bool container(char closer, size_t depth);
  bool member(size_t depth);
  bool check_string();
  bool mend_string(Place place);
  bool word();
  bool fail(Outcome why = Outcome::kBroken);

  bool can_end_string(size_t after, Place place, bool is_escaped) const;
  bool is_key_at(size_t position) const;
  char next_after_spaces(size_t& position) const;
  void write(std::string_view text);
  void write_string(std::string_view content);

  std::string_view text_;
  size_t position_ = 0;
  bool is_mending_ = false;
  std::string mended_;
  Outcome failure_ = Outcome::kBroken;
};

}  // namespace kernlane::chrome
