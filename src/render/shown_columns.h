#pragma once

// Columns and values as people see them, in text, Markdown and HTML.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "result/table.h"

namespace kernlane {

std::string format_cell(const Cell& cell, Unit unit, bool unicode);
// Sentences are written in ASCII, and tables for the locale. Both should spell a time alike.
std::string with_micro_sign(std::string text, bool unicode);

// A field, and those that continue it.
struct ShownColumn {
  const Field* field;
  size_t first;
  size_t count;
  // In a table of mixed quantities, the field that states each row's unit.
  std::optional<size_t> unit_field = std::nullopt;

  bool is_name() const {
    return field->unit == Unit::kLabel || field->unit == Unit::kSymbol ||
           field->unit == Unit::kProse;
  }
  bool is_text() const {
    return is_name() || field->unit == Unit::kText || field->unit == Unit::kOrigin;
  }
  // With readable units, and safe for a terminal.
  std::string text(std::span<const Cell> row, bool unicode) const;
};

// The columns that have something to say in the first `rows` rows. In a table of rows, the place
// comes first, then the share, and the name last.
std::vector<ShownColumn> shown_columns(const ResultTable& table, size_t rows);

}  // namespace kernlane
