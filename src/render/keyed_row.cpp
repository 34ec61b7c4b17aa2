#include "render/keyed_row.h"

#include "render/shown_columns.h"

namespace kernlane {

KeyedRow::KeyedRow(const ResultTable& table, size_t row)
    : table_(&table), cells_(table.fields.size()) {
  table.read_row(row, cells_);
}

size_t KeyedRow::place_of(std::string_view key) const {
  return static_cast<size_t>(std::ranges::find(table_->fields, key, &Field::key) -
                             table_->fields.begin());
}

Cell KeyedRow::cell(std::string_view key) const {
  const size_t place = place_of(key);
  return place < cells_.size() ? cells_[place] : Cell{};
}

std::string KeyedRow::text(std::string_view key) const {
  const Cell value = cell(key);
  if (const auto* number = std::get_if<int64_t>(&value)) return std::to_string(*number);
  const auto* words = std::get_if<std::string_view>(&value);
  return words != nullptr ? std::string(*words) : "";
}

std::string KeyedRow::shown(std::string_view key) const {
  const size_t place = place_of(key);
  return place < cells_.size() ? format_cell(cells_[place], table_->fields[place].unit, true) : "";
}

std::optional<double> KeyedRow::real(std::string_view key) const {
  const Cell value = cell(key);
  if (const auto* number = std::get_if<int64_t>(&value)) return static_cast<double>(*number);
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

int64_t KeyedRow::whole(std::string_view key) const {
  const Cell value = cell(key);
  const auto* number = std::get_if<int64_t>(&value);
  return number != nullptr ? *number : 0;
}

std::vector<KeyedRow> keyed_rows(const ResultTable& table, size_t most) {
  std::vector<KeyedRow> rows;
  const size_t count = std::min(most, table.row_count());
  rows.reserve(count);
  for (size_t row = 0; row < count; ++row) rows.emplace_back(table, row);
  return rows;
}

}  // namespace kernlane
