#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "sql/table.h"

namespace kernlane::sql {

// Some rows of a table: those at positions from `first` to `end` of a list, or with no list, the
// rows with those ids.
struct RowRun {
  const RowNumber* list = nullptr;
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
  RowNumber at(size_t position) const {
    return list != nullptr ? list[position] : static_cast<RowNumber>(position);
  }
};

// Both ends are included.
struct Bounds {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  static constexpr Bounds none() { return {INT64_MAX, INT64_MIN}; }
  bool empty() const { return low > high; }
  bool contains(int64_t key) const { return low <= key && key <= high; }
  void narrow(Bounds other) { *this = {std::max(low, other.low), std::min(high, other.high)}; }
};

// A column's values as integers in the same order. A text's key is its rank in the column.
class ColumnKeys {
 public:
  // `rows` are all of the table's, in order.
  ColumnKeys(const TableColumn& column, RowRun rows);

  // None for NULL.
  std::optional<int64_t> operator[](RowNumber row) const {
    if (is_text_)
      return ranks_[row] == kNoRank ? std::nullopt : std::optional<int64_t>(ranks_[row]);
    const Value value = read_(row);
    return value.is_null() ? std::nullopt : std::optional(value.integer());
  }

  Bounds bounds_of(std::string_view text) const;

  // Sorts by key, with NULL first, and keeps the order of rows that tie. Returns their keys, in
  // which NULL is the least integer.
  Buffer<int64_t> sort(std::span<RowNumber> rows) const;

 private:
  static constexpr uint32_t kNoRank = UINT32_MAX;

  void rank_texts(RowRun rows);

  const ReadValue& read_;
  bool is_text_;
  std::vector<std::string_view> texts_;
  Buffer<uint32_t> ranks_;
};

}  // namespace kernlane::sql
