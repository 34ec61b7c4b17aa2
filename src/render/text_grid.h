#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "render/render.h"
#include "render/shown_columns.h"

namespace kernlane {

// Lays a table of rows out for a terminal. The name gets a fair share of the width, and the columns
// of least priority are left out until the rest fit. Of two names, the first is no column: it
// stands on a line of its own, above each run of rows that share it.
class TextGrid {
 public:
  TextGrid(const ResultTable& table, size_t rows, const Style& style);

  std::string heading() const;
  // Safe on many threads at once.
  void append_row(size_t row, std::span<const Cell> cells, std::string& text) const;
  const std::vector<std::string_view>& hidden_headings() const { return hidden_headings_; }

 private:
  struct Slot {
    ShownColumn column;
    size_t width;
    bool is_bar;
    Priority priority;
  };

  // The distinct values of a column of names, as they are shown.
  struct Names {
    std::unordered_map<std::string_view, size_t> numbers;
    std::vector<std::string> shown;

    // Empty for a blank cell.
    std::string_view of(const Cell& cell) const;
  };

  void measure(size_t rows);
  Names collect_names(const ShownColumn& column, size_t rows) const;
  void fit();
  void shorten(Names& names, Unit unit, size_t width) const;
  bool has_name() const { return !slots_.empty() && slots_.back().column.is_name(); }
  size_t width_before_name() const;
  void append_padded(const Slot& slot, std::string_view value, std::string& text) const;
  void append_name(std::span<const Cell> cells, std::string& text) const;
  void append_section(size_t row, std::span<const Cell> cells, std::string& text) const;

  const ResultTable& table_;
  const Style& style_;
  std::vector<Slot> slots_;
  std::vector<std::string_view> hidden_headings_;
  Names names_;
  std::optional<ShownColumn> section_;
  Names section_names_;
};

}  // namespace kernlane
