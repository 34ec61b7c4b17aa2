// Records to and from JSON.

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "api/failure.h"
#include "api/members.h"
#include "base/unicode_text.h"

namespace kernlane::v1::detail {
namespace {

using simdjson::dom::element;

void append_blob(const Blob& blob, std::string& text) {
  text += fmt::format("\"{:02x}\"", fmt::join(blob, ""));
}

void append_member(const ColumnInfo& column, const void* record, std::string& text) {
  if (column.type == ColumnType::kText)
    return append_json_string(member<std::string>(record, column.offset), text);
  if (column.type == ColumnType::kBlob)
    return append_blob(member<Blob>(record, column.offset), text);
  const int64_t stored = stored_integer(column, record);
  if (column.type == ColumnType::kU32) {
    text += std::to_string(static_cast<uint32_t>(stored));
  } else {
    text += column.type == ColumnType::kU64 ? std::to_string(static_cast<uint64_t>(stored))
                                            : std::to_string(stored);
  }
}

void append_other(const Value& value, std::string& text) {
  if (const auto* words = std::get_if<std::string>(&value)) return append_json_string(*words, text);
  if (const auto* blob = std::get_if<Blob>(&value)) return append_blob(*blob, text);
  if (const auto* integer = std::get_if<int64_t>(&value))
    return void(text += std::to_string(*integer));
  const auto* real = std::get_if<double>(&value);
  text += real != nullptr && std::isfinite(*real) ? fmt::format("{}", *real) : "null";
}

bool read_blob(std::string_view digits, Blob& blob) {
  blob.resize(digits.size() / 2);
  for (size_t index = 0; index < blob.size(); ++index) {
    const char* pair = digits.data() + (2 * index);
    if (std::from_chars(pair, pair + 2, blob[index], 16).ptr != pair + 2) return false;
  }
  return digits.size() % 2 == 0;
}

// Returns false if the value does not fit the column.
bool read_member(const ColumnInfo& column, element value, void* record) {
  if (std::string_view text; holds_bytes(column.type)) {
    if (value.get(text) != simdjson::SUCCESS) return false;
    if (column.type == ColumnType::kBlob)
      return read_blob(text, member<Blob>(record, column.offset));
    member<std::string>(record, column.offset) = text;
    return true;
  }
  if (column.type == ColumnType::kU64)
    return value.get(member<uint64_t>(record, column.offset)) == simdjson::SUCCESS;
  int64_t number = 0;
  if (value.get(number) != simdjson::SUCCESS) return false;
  set_integer(column, record, number);
  if (column.type == ColumnType::kU32) return std::in_range<uint32_t>(number);
  return column.type != ColumnType::kI32 || std::in_range<int32_t>(number);
}

Value read_other(element value) {
  if (int64_t integer = 0; value.get(integer) == simdjson::SUCCESS) return integer;
  if (double real = 0; value.get(real) == simdjson::SUCCESS) return real;
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return std::string(text);
  return {};
}

std::string_view what_fits(ColumnType type) {
  static constexpr std::array<std::string_view, 8> kWords = {
      "an unsigned 32-bit integer",
      "a 32-bit integer",
      "an unsigned 64-bit integer",
      "a 64-bit integer",
      "whole nanoseconds",
      "a string's id",
      "a string of hexadecimal digits, two a byte",
      "a string"};
  return kWords[static_cast<size_t>(type)];
}

}  // namespace

std::string to_json(const TableInfo& table, const void* record) {
  std::string text;
  const auto start_member = [&](std::string_view name) {
    text += text.empty() ? "{" : ", ";
    append_json_string(name, text);
    text += ": ";
  };
  for (const ColumnInfo& column : table.columns) {
    start_member(column.name);
    append_member(column, record, text);
  }
  for (const auto& [name, value] : member<RecordState>(record, table.state_offset).other_columns) {
    start_member(name);
    append_other(value, text);
  }
  return text + "}";
}

void from_json(const TableInfo& table, std::string_view json, void* record) {
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  if (const auto error = parser.parse(simdjson::padded_string(json)).get(object);
      error != simdjson::SUCCESS)
    fail(fmt::format("table {}", table.name), "the text is not a JSON object",
         "Give what to_json() returns");
  for (const auto [name, value] : object) {
    const auto column = std::ranges::find(table.columns, name, &ColumnInfo::name);
    if (column == table.columns.end()) {
      member<RecordState>(record, table.state_offset)
          .other_columns.emplace_back(name, read_other(value));
    } else if (!read_member(*column, value, record)) {
      fail(fmt::format("table {}, column {}", table.name, name),
           fmt::format("{:.60} does not fit", simdjson::minify(value)),
           fmt::format("Give {}", what_fits(column->type)));
    }
  }
}

}  // namespace kernlane::v1::detail
