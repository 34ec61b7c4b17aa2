#pragma once

#include <span>
#include <vector>

#include "sql/column_keys.h"

namespace kernlane::sql {

// A table's rows in the order of some columns. If the last is when they start, it can also be
// given when they end, and then finds the rows that contain or overlap a time.
class SortedIndex {
 public:
  SortedIndex(RowRun rows, std::span<const ColumnKeys* const> columns, const ColumnKeys* ends);

  // Takes bounds for each column and then for the ends. All but the last column's hold one key.
  // The run has every row within the bounds, and may have others.
  RowRun find(std::span<const Bounds> bounds);

  // The first position of the run whose row ends at `time` or later, or else the run's end.
  size_t first_reaching(RowRun run, int64_t time) const;

 private:
  void add_ends(const ColumnKeys& ends);

  Buffer<RowNumber> rows_;
  std::vector<Buffer<int64_t>> keys_;  // For each column, in the order of rows_.
  // Level 0 has each row's end, and each later one the latest of a block of the level before.
  std::vector<Buffer<int64_t>> latest_ends_;
  bool ends_follow_starts_ = false;
  size_t last_found_ = 0;
};

}  // namespace kernlane::sql
