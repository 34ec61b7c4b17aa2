#include <fmt/core.h>

#include <array>

#include "base/unicode_text.h"
#include "render/plain_values.h"
#include "render/writers.h"

namespace kernlane {
namespace {

void append_value(const Cell& cell, Unit unit, std::string& text) {
  std::array<char, kLongestNumber> digits;
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    const std::string_view number(digits.data(), write_number(*integer, unit, digits.data()));
    unit == Unit::kAddress ? append_json_string(number, text) : void(text += number);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    text.append(digits.data(), write_number(*real, unit, digits.data()));
  } else if (const auto* words = std::get_if<std::string_view>(&cell)) {
    append_json_string(*words, text);
  } else {
    text += "null";
  }
}

// One object a line, so that line tools work on it too.
void write_array(const ResultTable& table, std::string_view indent, Output& output) {
  std::vector<std::string> keys;
  keys.reserve(table.fields.size());
  for (const Field& field : table.fields) {
    std::string& key = keys.emplace_back(keys.empty() ? "  {" : ", ");
    append_json_string(field.key, key);
    key += ": ";
  }
  output.write("[");
  const auto write_row = [&](size_t row, std::span<const Cell> cells, std::string& text) {
    text.append(row == 0 ? "\n" : ",\n").append(indent);
    for (size_t index = 0; index < cells.size(); ++index) {
      text += keys[index];
      append_value(cells[index], table.fields[index].unit, text);
    }
    text += '}';
  };
  write_rows(table, table.row_count(), write_row, output);
  output.write(table.row_count() == 0 ? "]" : fmt::format("\n{}]", indent));
}

}  // namespace

void write_json(const ResultTable& table, Output& output) {
  write_array(table, "", output);
  output.write("\n");
}

void write_json(const Document& document, Output& output) {
  for (std::string_view opening = "{"; const ResultTable& table : document) {
    output.write(fmt::format("{}\n  \"{}\": ", opening, table.key));
    write_array(table, "  ", output);
    opening = ",";
  }
  output.write("\n}\n");
}

}  // namespace kernlane
