#include <algorithm>

#include "base/text.h"
#include "base/unicode_text.h"
#include "render/plain_values.h"
#include "render/writers.h"

namespace kernlane {
namespace {

constexpr std::string_view kLineEnd = "\r\n";

char* copy(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

// Writes at most three times the text's length, and three bytes more.
char* write_field(std::string_view text, char* out) {
  // Without branches, so that it is vectorised: names are most of a trace's bytes.
  uint8_t needs_quotes = 0;
  uint8_t needs_changes = 0;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    needs_quotes |=
        static_cast<uint8_t>(static_cast<int>(byte == ',') | static_cast<int>(byte == '"') |
                             static_cast<int>(byte < ' '));
    needs_changes |=
        static_cast<uint8_t>(static_cast<int>(byte == '"') | static_cast<int>(byte >= 0x80) |
                             static_cast<int>(byte == 0));
  }
  if (needs_quotes != 0) *out++ = '"';
  // A spreadsheet would run such text as a formula.
  if (!text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos)
    *out++ = '\'';
  while (needs_changes != 0 && !text.empty()) {
    const Character character = first_character(text);
    if (character.code == '"') *out++ = '"';
    out = copy(
        character.valid && character.code != 0 ? text.substr(0, character.length) : kReplacement,
        out);
    text.remove_prefix(character.length);
  }
  out = copy(text, out);
  if (needs_quotes != 0) *out++ = '"';
  return out;
}

void append_line(std::span<const Field> fields, std::span<const Cell> cells, std::string& text) {
  size_t room = kLineEnd.size();
  for (const Cell& cell : cells) {
    const auto* words = std::get_if<std::string_view>(&cell);
    room += words != nullptr ? (3 * words->size()) + 4 : kLongestNumber;
  }
  thread_local std::string line;
  if (line.size() < room) line.resize(room);

  char* out = line.data();
  for (size_t index = 0; index < cells.size(); ++index) {
    if (index != 0) *out++ = ',';
    if (const auto* integer = std::get_if<int64_t>(&cells[index])) {
      out = write_number(*integer, fields[index].unit, out);
    } else if (const auto* words = std::get_if<std::string_view>(&cells[index])) {
      out = write_field(*words, out);
    } else if (const auto* real = std::get_if<double>(&cells[index])) {
      out = write_number(*real, fields[index].unit, out);
    }
  }
  text.append(line.data(), copy(kLineEnd, out));
}

void write_header(std::span<const Field> fields, Output& output) {
  std::vector<Cell> keys;
  for (const Field& field : fields) keys.emplace_back(field.key);
  std::string line;
  append_line(fields, keys, line);
  output.write(line);
}

}  // namespace

void write_csv(const ResultTable& table, Output& output) {
  write_header(table.fields, output);
  write_rows(
      table, table.row_count(),
      [&](size_t /*row*/, std::span<const Cell> cells, std::string& text) {
        append_line(table.fields, cells, text);
      },
      output);
}

void write_csv(const Document& document, Output& output) {
  std::vector<Field> all = {{"section", ""}};
  std::vector<std::vector<size_t>> places;
  for (const ResultTable& table : document) {
    std::vector<size_t>& of_table = places.emplace_back();
    for (const Field& field : table.fields) {
      of_table.push_back(
          static_cast<size_t>(std::ranges::find(all, field.key, &Field::key) - all.begin()));
      if (of_table.back() == all.size()) all.push_back(field);
    }
  }
  write_header(all, output);
  for (size_t section = 0; section < document.size(); ++section) {
    const ResultTable& table = document[section];
    const auto write_row = [&](size_t /*row*/, std::span<const Cell> cells, std::string& text) {
      std::vector<Cell> spread(all.size());
      spread[0] = table.key;
      for (size_t index = 0; index < cells.size(); ++index)
        spread[places[section][index]] = cells[index];
      append_line(all, spread, text);
    };
    write_rows(table, table.row_count(), write_row, output);
  }
}

}  // namespace kernlane
