#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/time.h"
#include "model/ids.h"
#include "model/schema.h"

namespace kernlane {

inline constexpr size_t kMostBatchRows = 65536;
inline constexpr size_t kMostBatchCells = size_t{1} << 22;

// These numbers are part of the .klt format.
enum class Storage : uint8_t { kInteger = 0, kReal = 1, kText = 2, kBlob = 3 };

Storage storage_of(FieldType type);
inline bool holds_bytes(Storage storage) { return storage >= Storage::kText; }

struct ColumnInfo {
  std::string name;
  Storage storage = Storage::kInteger;
};

struct BatchColumn {
  ColumnInfo info;
  // Integers as the source has them, the bits of reals, or where each row ends in `bytes`.
  Buffer<int64_t> values;
  std::string bytes;
  // Rows without a value, ascending. They read as 0 or as empty.
  std::vector<uint32_t> nulls;

  std::string_view bytes_at(size_t row) const {
    const auto begin = static_cast<size_t>(row == 0 ? 0 : values[row - 1]);
    return {bytes.data() + begin, static_cast<size_t>(values[row]) - begin};
  }
  void push_bytes(std::string_view value) {
    values.push_back(static_cast<int64_t>(bytes.append(value).size()));
  }
  void push_null() {
    nulls.push_back(static_cast<uint32_t>(values.size()));
    values.push_back(static_cast<int64_t>(bytes.size()));
  }
};

// Some rows of one table of one source, by column, exactly as the source has them. It is what
// readers give and writers take. Its table and columns need not be declared ones.
struct Batch {
  SourceId source;
  std::string table;
  const TableSchema* schema = nullptr;  // Null if the table is not declared.
  size_t rows = 0;
  std::vector<BatchColumn> columns;

  // Empties the batch and gives it these columns, keeping its memory for reuse.
  void reset(SourceId new_source, std::string_view new_table, std::span<const ColumnInfo> layout);
  // The same, with every column of a declared table.
  void reset(SourceId new_source, const TableSchema& declared);
  // Empties the batch and keeps its columns.
  void clear();
  // Replaces the contents with the chosen rows of `other`, which must ascend.
  void assign(const Batch& other, std::span<const uint32_t> chosen);
  Batch copy() const;

  const BatchColumn* find(std::string_view name) const;
  // An integer column's values; zeros if the batch lacks it.
  std::span<const int64_t> integers(std::string_view name) const;
};

// For values that are not empty.
inline bool is_constant(std::span<const int64_t> values) {
  return std::equal(values.begin() + 1, values.end(), values.begin());
}

// The most rows that a batch with so many columns may hold.
size_t batch_row_limit(size_t columns);

// The least that a record of this table can last. No GPU work takes no time: CUPTI writes equal
// times when it failed to measure them.
Nanos shortest_duration(const TableSchema* table);

// When each row of a batch happened, whether its table has start and end or one timestamp.
class RowTimes {
 public:
  explicit RowTimes(const Batch& batch);
  // The columns that this reads in a table. None if its rows have no time.
  static std::span<const std::string_view> columns_of(const TableSchema* table);

  // Empty if the time was not collected or makes no sense.
  TimeSpan operator[](size_t row) const {
    const Nanos start = starts_[row];
    const Nanos end = ends_[row] == 0 && may_lack_end_ ? start : ends_[row];
    return start > 0 && end > start - 1 + shortest_ ? TimeSpan{start, end} : TimeSpan{};
  }
  TimeSpan bounds() const;

 private:
  std::span<const int64_t> starts_;
  std::span<const int64_t> ends_;
  Nanos shortest_ = 0;
  bool may_lack_end_ = false;
};

}  // namespace kernlane
