#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/failure.h"
#include "api/table_data.h"
#include "render/render.h"

namespace kernlane::v1 {
namespace {

class TextOutput final : public Output {
 public:
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

template <class T>
T typed(const Table::Row& row, std::string_view column, std::string_view wanted) {
  if (Value value = row[column]; std::holds_alternative<T>(value))
    return std::get<T>(std::move(value));
  fail(fmt::format("column {}", column),
       row.is_null(column) ? "the value is NULL" : fmt::format("the value is not {}", wanted),
       "Use is_null(), or operator[] for a value of any type");
}

}  // namespace

Value Table::Row::operator[](std::string_view column) const {
  const auto found = std::ranges::find(data_->columns, column);
  if (found == data_->columns.end())
    fail(fmt::format("column {}", column), "the table has no such column",
         fmt::format("It has {}", fmt::join(data_->columns, ", ")));
  return values_[static_cast<size_t>(found - data_->columns.begin())];
}

int64_t Table::Row::integer(std::string_view column) const {
  return typed<int64_t>(*this, column, "an integer");
}

double Table::Row::real(std::string_view column) const {
  const Value value = (*this)[column];
  const auto* whole = std::get_if<int64_t>(&value);
  return whole != nullptr ? static_cast<double>(*whole) : typed<double>(*this, column, "a number");
}

std::string Table::Row::text(std::string_view column) const {
  return typed<std::string>(*this, column, "text");
}

const std::vector<std::string>& Table::columns() const { return data_->columns; }

size_t Table::size() const { return data_->table.row_count(); }

Table::Row Table::operator[](size_t row) const {
  if (row >= size())
    fail(fmt::format("row {}", row), fmt::format("the table has only {}", size()),
         "Check size() first");
  std::vector<Cell> cells(data_->columns.size());
  data_->table.read_row(row, cells);
  Row result;
  result.data_ = data_;
  for (const Cell& cell : cells) {
    std::visit(
        [&](auto value) {
          if constexpr (std::same_as<decltype(value), std::string_view>) {
            result.values_.emplace_back(std::string(value));
          } else {
            result.values_.emplace_back(value);
          }
        },
        cell);
  }
  return result;
}

std::string Table::to_string(std::string_view format) const {
  const std::map<std::string_view, Format> formats = {{"table", Format::kTable},
                                                      {"csv", Format::kCsv},
                                                      {"json", Format::kJson},
                                                      {"markdown", Format::kMarkdown}};
  if (!formats.contains(format))
    fail(format, "there is no such format", "Give table, csv, json or markdown");
  TextOutput output;
  render(data_->table, {.format = formats.at(format)}, output);
  return std::move(output.text);
}

}  // namespace kernlane::v1
