#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace kernlane::sql {

// A column's value in one row, or by default NULL. The column knows its type. Unlike a variant,
// this is returned in registers, which matters at several calls for each value.
class Value {
 public:
  Value() = default;
  explicit Value(int64_t integer) : bits_(integer), size_(0) {}
  explicit Value(double real) : Value(std::bit_cast<int64_t>(real)) {}
  explicit Value(std::string_view bytes)
      : bits_(std::bit_cast<int64_t>(bytes.data())), size_(bytes.size()) {}

  bool is_null() const { return size_ == kNull; }
  int64_t integer() const { return bits_; }
  double real() const { return std::bit_cast<double>(bits_); }
  std::string_view bytes() const { return {std::bit_cast<const char*>(bits_), size_}; }

 private:
  static constexpr size_t kNull = SIZE_MAX;

  int64_t bits_ = 0;
  size_t size_ = kNull;
};

inline Value unless_empty(std::string_view text) { return text.empty() ? Value{} : Value{text}; }

// Nanoseconds from `origin`. The times of a damaged file can be too far from it to count.
inline Value time_since(int64_t origin, int64_t time) {
  int64_t difference = 0;
  return __builtin_sub_overflow(time, origin, &difference) ? Value{} : Value{difference};
}

}  // namespace kernlane::sql
