#include "render/shown_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace kernlane {
namespace {

// Neither a sliver nor all but a sliver is rounded away.
std::string format_percent(double percent) {
  if (percent > 0 && percent < 0.05) return "<0.1%";
  if (percent >= 99.95 && percent < 100) return "99.9%";
  return fmt::format("{:.1f}%", percent);
}

// Four significant digits, or every digit before the point.
std::string format_real(double value) {
  const double size = std::abs(value);
  return size >= 1000 && size < 1e15 ? format_count(std::llround(value))
                                     : fmt::format("{:.4g}", value);
}

bool says_nothing(const Cell& cell) {
  return cell == Cell{} || cell == Cell{int64_t{0}} || cell == Cell{0.0} ||
         cell == Cell{std::string_view()};
}

std::optional<size_t> find_unit_field(const std::vector<Field>& fields) {
  const auto found = std::ranges::find_if(
      fields, [](const Field& field) { return field.key == "unit" && field.heading == "Unit"; });
  const bool has_values = std::ranges::count(fields, Unit::kReal, &Field::unit) != 0;
  if (found == fields.end() || !has_values) return std::nullopt;
  return static_cast<size_t>(found - fields.begin());
}

int position_of(const ShownColumn& column) {
  if (column.is_name()) return 3;
  if (column.field->unit == Unit::kShare) return 1;
  return 2;
}

}  // namespace

std::string format_cell(const Cell& cell, Unit unit, bool unicode) {
  if (const auto* words = std::get_if<std::string_view>(&cell)) return printable(*words);
  if (std::holds_alternative<std::monostate>(cell)) return "";
  const auto* integer = std::get_if<int64_t>(&cell);
  const double real = integer != nullptr ? static_cast<double>(*integer) : std::get<double>(cell);
  switch (unit) {
    case Unit::kNanos:
      return format_duration(real, unicode ? "µ" : "u");
    case Unit::kBytes:
      return format_bytes(real);
    case Unit::kBandwidth:
      return format_bandwidth(real);
    case Unit::kReal:
      return integer != nullptr ? format_count(*integer) : format_real(real);
    case Unit::kPercent:
    case Unit::kShare:
      return format_percent(real);
    default:
      break;
  }
  if (integer == nullptr) return fmt::format("{:.{}f}", real, real == std::round(real) ? 0 : 1);
  switch (unit) {
    case Unit::kInstant:
      return format_instant(*integer);
    case Unit::kCount:
      return format_count(*integer);
    case Unit::kAddress:
      return fmt::format("{:#x}", static_cast<uint64_t>(*integer));
    default:
      return std::to_string(*integer);
  }
}

std::string with_micro_sign(std::string text, bool unicode) {
  for (size_t at = 1; unicode && (at = text.find(" us", at)) != std::string::npos; ++at) {
    if (std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0 &&
        std::isalnum(static_cast<unsigned char>(text[at + 3])) == 0)
      text.replace(at + 1, 1, "µ");
  }
  return text;
}

std::string ShownColumn::text(std::span<const Cell> row, bool unicode) const {
  // A rate is scaled, and so brings its unit with it.
  if (unit_field && row[*unit_field] == Cell{std::string_view("bytes/s")}) {
    if (first == *unit_field) return "";
    if (field->unit == Unit::kReal) return format_cell(row[first], Unit::kBandwidth, unicode);
  }
  std::string joined = format_cell(row[first], field->unit, unicode);
  if (joined.empty()) return joined;
  size_t parts = count;
  const bool is_shape = field->unit == Unit::kId;
  while (is_shape && parts > 1 && row[first + parts - 1] == Cell{int64_t{1}}) --parts;
  for (size_t part = 1; part < parts; ++part) {
    const std::string more = format_cell(row[first + part], field[part].unit, unicode);
    joined += is_shape ? "x" + more : " (" + more + ")";
  }
  return joined;
}

std::vector<ShownColumn> shown_columns(const ResultTable& table, size_t rows) {
  const std::vector<Field>& fields = table.fields;
  std::vector<size_t> silent;
  for (size_t index = 0; index < fields.size(); ++index) {
    if (fields[index].priority != Priority::kEssential &&
        fields[index].priority != Priority::kDataOnly)
      silent.push_back(index);
  }
  std::vector<Cell> cells(fields.size());
  for (size_t row = 0; row < rows && !silent.empty(); ++row) {
    table.read_row(row, cells);
    std::erase_if(silent, [&](size_t index) { return !says_nothing(cells[index]); });
  }

  std::vector<ShownColumn> columns;
  for (size_t first = 0, end = 0; first < fields.size(); first = end) {
    for (end = first + 1; end < fields.size() && fields[end].continues;) ++end;
    if (fields[first].priority != Priority::kDataOnly &&
        !std::ranges::binary_search(silent, first)) {
      columns.push_back({&fields[first], first, end - first, find_unit_field(fields)});
    }
  }
  if (table.layout == ResultTable::Layout::kRows) {
    const auto after_place = std::ranges::find_if(columns, [](const ShownColumn& column) {
      return column.field->unit != Unit::kId && column.field->unit != Unit::kOrigin;
    });
    std::ranges::stable_sort(after_place, columns.end(), {}, position_of);
  }
  return columns;
}

}  // namespace kernlane
