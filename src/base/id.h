#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace kernlane {

// A row number that cannot be mixed up with another table's. The default value means "none".
template <class Tag>
struct Id {
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
  uint32_t value = kNone;

  static constexpr Id at(size_t index) { return Id{static_cast<uint32_t>(index)}; }
  constexpr bool valid() const { return value != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

// Consecutive ids, by default from 0, for range-based loops.
template <class RowId>
class IdRange {
 public:
  struct Iterator {
    RowId id;
    RowId operator*() const { return id; }
    void operator++() { ++id.value; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(size_t count) : end_(count) {}
  IdRange(size_t first, size_t end) : first_(first), end_(end) {}
  Iterator begin() const { return {RowId::at(first_)}; }
  Iterator end() const { return {RowId::at(end_)}; }

 private:
  size_t first_ = 0;
  size_t end_;
};

}  // namespace kernlane
