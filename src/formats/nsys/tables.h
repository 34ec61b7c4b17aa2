#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/sqlite/table_reader.h"

namespace kernlane::nsys {

// A column to read. If the table lacks it, so do the batches.
struct Pick {
  Pick(const char* column, Storage how = Storage::kInteger)
      : from(column), as(column), storage(how) {}
  Pick(std::string_view column, std::string_view new_name) : from(column), as(new_name) {}

  std::string_view from;
  std::string_view as;
  Storage storage = Storage::kInteger;
};
using Picks = std::vector<Pick>;

// One row of a batch, by column name. What is NULL or absent reads as 0, or as empty.
class Record {
 public:
  explicit Record(const Batch& batch);
  void move_to(size_t row) { row_ = row; }

  bool has(std::string_view name) const { return find(name) != nullptr; }
  int64_t integer(std::string_view name, int64_t otherwise = 0) const {
    const BatchColumn* column = find(name);
    return column == nullptr ? otherwise : column->values[row_];
  }
  uint32_t word(std::string_view name, uint32_t otherwise = 0) const {
    return static_cast<uint32_t>(integer(name, otherwise));
  }
  std::string_view text(std::string_view name) const {
    const BatchColumn* column = find(name);
    return column == nullptr ? "" : column->bytes_at(row_);
  }

 private:
  struct Column {
    std::string_view name;
    const BatchColumn* data;
    std::vector<bool> is_null;  // Empty if no row is.
  };

  const BatchColumn* find(std::string_view name) const {
    for (const Column& column : columns_) {
      if (column.name == name)
        return !column.is_null.empty() && column.is_null[row_] ? nullptr : column.data;
    }
    return nullptr;
  }

  std::vector<Column> columns_;
  size_t row_ = 0;
};

// The tables of an export, any of which may be absent. Each release adds and moves columns.
class Tables {
 public:
  explicit Tables(const sqlite::Database& database) : database_(database) {}

  bool has(std::string_view table, std::string_view column) const;
  std::vector<std::string_view> starting_with(std::string_view prefix) const;

  // The batches are labelled with `source` and `label`, and `visit` may change them.
  void scan(std::string_view table, const Picks& picks, const std::function<void(Batch&)>& visit,
            SourceId source = {}, std::string_view label = "nsys");
  void for_each(std::string_view table, const Picks& picks,
                const std::function<void(const Record&)>& visit);

  // Says that the table is read, and counts those of `vital` that it lacks.
  void claim(std::string_view table, std::initializer_list<std::string_view> vital = {});
  // The tables of events that have rows and were not claimed.
  std::vector<std::string_view> unclaimed() const;

  int64_t repaired_values() const { return repaired_values_; }
  int64_t missing_columns() const { return missing_columns_; }

 private:
  const sqlite::Database& database_;
  std::set<const sqlite::TableEntry*> claimed_;
  int64_t repaired_values_ = 0;
  int64_t missing_columns_ = 0;
};

}  // namespace kernlane::nsys
