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

// The ids 0 to count - 1, for range-based loops.
template <class RowId>
class IdRange {
 public:
  struct Iterator {
    RowId id;
    RowId operator*() const { return id; }
    void operator++() { ++id.value; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(size_t count) : count_(count) {}
  Iterator begin() const { return {RowId::at(0)}; }
  Iterator end() const { return {RowId::at(count_)}; }

 private:
  size_t count_;
};

}  // namespace kernlane
