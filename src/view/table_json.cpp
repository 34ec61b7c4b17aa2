#include "view/table_json.h"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "base/text.h"
#include "render/shorten.h"

namespace kernlane::view {
namespace {

constexpr size_t kShortNameWidth = 80;

// In the order of their enumerations.
constexpr auto kUnitNames = std::to_array<std::string_view>(
    {"text", "label", "symbol", "prose", "origin", "id", "count", "nanos", "instant", "bytes",
     "bandwidth", "percent", "share", "number", "real", "address"});
static_assert(kUnitNames.size() == static_cast<size_t>(Unit::kAddress) + 1);
constexpr auto kPriorityNames = std::to_array<std::string_view>(
    {"essential", "vital", "high", "medium", "low", "lowest", "data"});
static_assert(kPriorityNames.size() == static_cast<size_t>(Priority::kDataOnly) + 1);

void write_field(Json& json, const Field& field) {
  json.object([&] {
    json.field("key", field.key).field("heading", field.heading);
    json.field("unit", kUnitNames.at(static_cast<size_t>(field.unit)));
    json.field("priority", kPriorityNames.at(static_cast<size_t>(field.priority)));
    json.field("continues", field.continues);
  });
}

// JavaScript would round an integer of more than 53 bits, so that goes as text.
void write_cell(Json& json, const Cell& cell, Unit unit) {
  constexpr int64_t kLargestExact = (int64_t{1} << 53) - 1;
  const auto* integer = std::get_if<int64_t>(&cell);
  if (integer != nullptr && unit == Unit::kAddress) {
    json.value(fmt::format("0x{:x}", static_cast<uint64_t>(*integer)));
  } else if (integer != nullptr && (*integer > kLargestExact || *integer < -kLargestExact)) {
    json.value(std::to_string(*integer));
  } else {
    json.value(cell);
  }
}

// Pairs of a C++ name that is too long for a table and what to show in its place.
void write_short_names(Json& json, std::vector<std::string> symbols) {
  std::ranges::sort(symbols);
  symbols.erase(std::ranges::unique(symbols).begin(), symbols.end());
  std::erase_if(symbols, [](const std::string& name) { return printable(name) != name; });
  const std::vector<std::string> shortened =
      shorten_names(symbols, NameKind::kSymbol, kShortNameWidth, "…");
  json.array([&] {
    for (size_t index = 0; index < symbols.size(); ++index) {
      if (shortened[index] != symbols[index])
        json.array([&] { json.value(symbols[index]).value(shortened[index]); });
    }
  });
}

// Returns the symbols among them.
std::vector<std::string> write_rows(Json& json, const ResultTable& table,
                                    std::span<const size_t> rows) {
  std::vector<std::string> symbols;
  std::vector<Cell> cells(table.fields.size());
  const auto write_cells = [&] {
    for (size_t column = 0; column < cells.size(); ++column) {
      const Unit unit = table.fields[column].unit;
      write_cell(json, cells[column], unit);
      const auto* text = std::get_if<std::string_view>(&cells[column]);
      if (text != nullptr && unit == Unit::kSymbol) symbols.emplace_back(*text);
    }
  };
  json.array([&] {
    for (const size_t row : rows) {
      table.read_row(row, cells);
      json.array(write_cells);
    }
  });
  return symbols;
}

}  // namespace

void write_table(Json& json, const ResultTable& table, std::span<const size_t> rows,
                 size_t total_rows) {
  json.object([&] {
    json.field("key", table.key).field("title", table.title);
    json.field("layout", table.layout == ResultTable::Layout::kCards ? "cards" : "rows");
    json.field("empty_reason", table.empty_reason).field("is_shown_empty", table.is_shown_empty);
    json.field("is_warning", table.is_warning).field("digest_rows", table.digest_rows);
    json.key("notes").values(table.notes);
    json.key("fields").array([&] {
      for (const Field& field : table.fields) write_field(json, field);
    });
    json.field("total_rows", total_rows);
    std::vector<std::string> symbols = write_rows(json.key("rows"), table, rows);
    write_short_names(json.key("short_names"), std::move(symbols));
  });
}

void write_table(Json& json, const ResultTable& table) {
  std::vector<size_t> rows(std::min(table.row_count(), kMostRowsSent));
  std::iota(rows.begin(), rows.end(), size_t{0});
  write_table(json, table, rows, table.row_count());
}

void write_document(Json& json, const Document& document) {
  json.array([&] {
    for (const ResultTable& table : document) write_table(json, table);
  });
}

}  // namespace kernlane::view
