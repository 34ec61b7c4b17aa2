#include "base/text.h"
#include "render/shown_columns.h"
#include "render/writers.h"

namespace kernlane {
namespace {

// Names come from the trace, and must not become markup, links or mentions.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~$@#!").find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

}  // namespace

void write_markdown(const ResultTable& table, Output& output) {
  if (!table.title.empty()) output.write("### " + table.title + "\n\n");
  const size_t rows = table.row_count();
  if (rows == 0) return output.write(table.empty_reason + "\n");

  const std::vector<ShownColumn> columns = shown_columns(table, rows);
  std::string headings = "|";
  std::string rule = "|";
  for (const ShownColumn& column : columns) {
    headings.append(" ").append(escaped(column.field->heading)).append(" |");
    rule += column.is_text() ? " --- |" : " ---: |";
  }
  output.write(headings + "\n" + rule + "\n");
  const auto write_row = [&](size_t /*row*/, std::span<const Cell> cells, std::string& text) {
    text += '|';
    for (const ShownColumn& column : columns) {
      const bool is_prose = column.field->unit == Unit::kProse;
      text += " " + escaped(with_micro_sign(column.text(cells, true), is_prose)) + " |";
    }
    text += '\n';
  };
  write_rows(table, rows, write_row, output);
  for (const std::string& remark : table.notes)
    output.write("\n" + with_micro_sign(printable(remark), true) + "\n");
}

}  // namespace kernlane
