#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "render/shorten.h"
#include "render/terminal.h"
#include "render/text_grid.h"
#include "render/writers.h"

namespace kernlane {
namespace {

void write_paragraph(std::string_view text, Ink ink, const Style& style, Output& output) {
  const std::string safe = with_micro_sign(printable(text), style.unicode);
  for (const std::string_view line : wrap(safe, style.width))
    output.write(paint(line, ink, style) + "\n");
}

// A block of "heading  value" lines for each row.
void write_cards(const ResultTable& table, size_t rows, const Style& style, Output& output) {
  const std::vector<ShownColumn> columns = shown_columns(table, rows);
  size_t indent = 0;
  for (const ShownColumn& column : columns)
    indent = std::max(indent, column.field->heading.size() + 2);
  const size_t room = std::max<size_t>(style.width - std::min(style.width, indent), kBarWidth);

  const auto write_card = [&](size_t row, std::span<const Cell> cells, std::string& text) {
    if (row != 0) text += '\n';
    for (const ShownColumn& column : columns) {
      std::string value = column.text(cells, style.unicode);
      if (value.empty()) continue;
      if (column.field->unit != Unit::kLabel)
        value = with_micro_sign(std::move(value), style.unicode);
      // A command line can run to pages.
      if (column.field->unit == Unit::kLabel)
        value = elide(value, (2 * room) - kBarWidth, ellipsis(style));
      for (std::string_view heading = column.field->heading;
           const std::string_view line : wrap(value, room)) {
        text.append(paint(heading, Ink::kStrong, style))
            .append(indent - heading.size(), ' ')
            .append(line) += '\n';
        heading = "";
      }
    }
  };
  write_rows(table, rows, write_card, output);
}

void write_grid(const ResultTable& table, size_t rows, const Style& style, Output& output) {
  const TextGrid grid(table, rows, style);
  output.write(grid.heading());
  write_rows(
      table, rows,
      [&](size_t row, std::span<const Cell> cells, std::string& text) {
        grid.append_row(row, cells, text);
      },
      output);
  if (table.digest_rows == 0 && !grid.hidden_headings().empty()) {
    write_paragraph(fmt::format("No room for {}: use --width or --format csv.",
                                fmt::join(grid.hidden_headings(), ", ")),
                    Ink::kFaint, style, output);
  }
}

}  // namespace

void write_text(const ResultTable& table, const Style& style, Output& output) {
  const size_t rows = table.row_count();
  if (!table.title.empty())
    write_paragraph(table.title, table.is_warning && rows != 0 ? Ink::kWarning : Ink::kStrong,
                    style, output);
  if (rows == 0) return write_paragraph(table.empty_reason, Ink::kFaint, style, output);
  const bool as_cards = table.layout == ResultTable::Layout::kCards;
  as_cards ? write_cards(table, rows, style, output) : write_grid(table, rows, style, output);
  for (const std::string& remark : table.notes) {
    if (as_cards) output.write("\n");
    write_paragraph(remark, as_cards ? Ink::kWarning : Ink::kFaint, style, output);
  }
}

}  // namespace kernlane
