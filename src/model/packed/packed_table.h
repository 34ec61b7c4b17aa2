#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/packed/number_column.h"

namespace kernlane {

// Rows in a few bytes each, which come back a slice at a time. A slice is the rows whose key, which
// is any one of the columns, lies between two numbers, both included.
class PackedTable {
 public:
  using Columns = std::vector<NumberColumn>;
  using Keys = TimeSpan;

  // Copies all rows. A column that is empty beside the first stays empty when they come back.
  void add(const Columns& columns);
  size_t size() const { return rows_; }

  // Appends one key in every `stride`.
  void sample(size_t key_column, size_t stride, std::vector<int64_t>& keys) const;
  // Appends a slice's rows to those of the columns that are given, in the order they were added.
  void unpack(size_t key_column, Keys keys, const Columns& columns) const;
  // Frees what no slice after this key needs.
  void drop_through(size_t key_column, int64_t key);

 private:
  // What a column's numbers are stored as differences from.
  enum class Base : uint8_t { kZero, kRowAbove, kFirstColumn };
  struct PackedColumn {
    Keys bounds;
    Base base = Base::kZero;
    int64_t first = 0;
    std::string bits;
  };
  struct Page {
    size_t rows = 0;
    std::vector<PackedColumn> columns;
  };

  static PackedColumn pack(std::span<const int64_t> numbers, std::span<const int64_t> first_column,
                           Buffer<int64_t>& scratch);
  static void unpack(const PackedColumn& column, std::span<const int64_t> first_column,
                     Buffer<int64_t>& numbers);
  static Buffer<int64_t> numbers_of(const Page& page, size_t column);

  std::vector<Page> pages_;
  size_t rows_ = 0;
};

}  // namespace kernlane
