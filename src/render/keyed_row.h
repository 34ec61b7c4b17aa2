#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "result/table.h"

namespace kernlane {

// One row of a table, by the keys of its fields. A key that the table lacks has an empty cell.
class KeyedRow {
 public:
  KeyedRow(const ResultTable& table, size_t row);

  Cell cell(std::string_view key) const;
  // Text or a whole number, as programs get it.
  std::string text(std::string_view key) const;
  // As people see it, with its unit.
  std::string shown(std::string_view key) const;
  std::optional<double> real(std::string_view key) const;
  int64_t whole(std::string_view key) const;

 private:
  size_t place_of(std::string_view key) const;

  const ResultTable* table_;
  std::vector<Cell> cells_;
};

// The first `most` rows.
std::vector<KeyedRow> keyed_rows(const ResultTable& table, size_t most = SIZE_MAX);

}  // namespace kernlane
