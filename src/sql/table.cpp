#include "sql/table.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace kernlane::sql {

std::string_view name_of(ColumnType type) {
  static constexpr std::array<std::string_view, 4> kNames = {"INTEGER", "REAL", "TEXT", "BLOB"};
  return kNames[static_cast<size_t>(type)];
}

Table::Table(std::string_view table_name, std::string_view table_meaning,
             std::function<size_t()> count)
    : name(table_name), meaning(table_meaning), id_count(std::move(count)) {
  columns.push_back({"id", ColumnType::kInteger, "Its number, by which other tables refer to it",
                     [](RowNumber row) { return Value{int64_t{row}}; }});
}

std::optional<size_t> Table::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &TableColumn::name);
  if (found == columns.end()) return std::nullopt;
  return static_cast<size_t>(found - columns.begin());
}

const TableColumn& Table::operator[](std::string_view column) const {
  if (const std::optional<size_t> found = find(column)) return columns[*found];
  throw std::logic_error(name + " has no column " + std::string(column));
}

void Table::add_duration() {
  const std::optional<size_t> start = find("start_ns");
  const std::optional<size_t> end = find("end_ns");
  if (!start || !end) return;
  const auto read = [first = columns[*start].read, last = columns[*end].read](RowNumber row) {
    const Value from = first(row);
    const Value to = last(row);
    return from.is_null() || to.is_null() ? Value{} : time_since(from.integer(), to.integer());
  };
  columns.insert(columns.begin() + static_cast<ptrdiff_t>(*end) + 1,
                 {"duration_ns", ColumnType::kInteger, "How long it lasted", read});
}

Table& table_named(Tables& tables, std::string_view name) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  if (found == tables.end()) throw std::logic_error("there is no table " + std::string(name));
  return *found;
}

}  // namespace kernlane::sql
