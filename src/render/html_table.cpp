#include <fmt/core.h>

#include <cmath>

#include "base/units.h"
#include "render/html.h"
#include "render/shorten.h"
#include "render/shown_columns.h"

namespace kernlane {
namespace {

constexpr size_t kNameWidth = 88;
constexpr size_t kLongestCell = 600;

class TableWriter {
 public:
  TableWriter(Markup& out, const ResultTable& table, const HtmlTable& how)
      : out_(out),
        table_(table),
        how_(how),
        rows_(std::min(how.most_rows, table.row_count())),
        columns_(shown_columns(table, rows_)),
        cells_(table.fields.size()) {
    std::erase_if(columns_,
                  [&](const ShownColumn& column) { return column.field->priority > how.least; });
    // Unlike a terminal, a page can cut a name to its column, so names lead.
    std::ranges::stable_partition(columns_, [](const ShownColumn& column) {
      return column.is_name() && column.field->unit != Unit::kProse;
    });
    if (!columns_.empty() && columns_.front().field->unit == Unit::kSymbol) shorten_symbols();
  }

  void write() {
    out_.element("thead", {}, [&] { out_.element("tr", {}, [&] { write_headings(); }); });
    out_.element("tbody", {}, [&] {
      for (size_t row = 0; row < rows_; ++row) out_.element("tr", {}, [&] { write_row(row); });
    });
  }

 private:
  static std::string_view class_of(const ShownColumn& column) {
    if (column.field->unit == Unit::kProse) return "prose";
    if (column.is_name()) return "name";
    return column.is_text() ? "words" : "";
  }

  void shorten_symbols() {
    std::vector<std::string> names;
    for (size_t row = 0; row < rows_; ++row) {
      table_.read_row(row, cells_);
      names.push_back(columns_.front().text(cells_, true));
    }
    symbols_ = short_symbols(names, kNameWidth);
  }

  void write_headings() {
    for (const ShownColumn& column : columns_)
      out_.element("th", {{"class", class_of(column)}, {"scope", "col"}}, column.field->heading);
  }

  // The viewer sorts by it, since a number that is shown has a unit and is rounded.
  std::string sort_value(const ShownColumn& column) const {
    if (!out_.is_for_viewer()) return "";
    const Cell& cell = cells_[column.first];
    if (const auto* whole = std::get_if<int64_t>(&cell)) return std::to_string(*whole);
    const auto* real = std::get_if<double>(&cell);
    return real != nullptr && std::isfinite(*real) ? fmt::format("{}", *real) : "";
  }

  void write_row(size_t row) {
    table_.read_row(row, cells_);
    for (const ShownColumn& column : columns_) {
      const std::string text = abridged(column.text(cells_, true), kLongestCell);
      const std::string_view kind = class_of(column);
      out_.element("td",
                   {{"class", kind},
                    {"title", kind == "name" ? text : ""},
                    {"data-value", sort_value(column)}},
                   [&] { write_value(row, column, text); });
    }
  }

  void write_value(size_t row, const ShownColumn& column, const std::string& text) {
    if (&column == &columns_.front() && column.is_name()) {
      return out_.link(how_.place_of ? how_.place_of(KeyedRow(table_, row)) : "", [&] {
        out_.text(symbols_.empty() ? text : abridged(symbols_[row], kLongestCell));
      });
    }
    out_.text(text);
    const auto* share = std::get_if<double>(&cells_[column.first]);
    if (share != nullptr && column.field->unit == Unit::kShare) write_meter(out_, *share);
  }

  Markup& out_;
  const ResultTable& table_;
  const HtmlTable& how_;
  size_t rows_;
  std::vector<ShownColumn> columns_;
  std::vector<Cell> cells_;
  std::vector<std::string> symbols_;  // By row.
};

}  // namespace

void write_table(Markup& out, const ResultTable& table, const HtmlTable& how) {
  if (table.row_count() == 0) return write_note(out, table.empty_reason);
  out.element("div", {{"class", "digest"}},
              [&] { out.element("table", {}, [&] { TableWriter(out, table, how).write(); }); });
  if (table.row_count() > how.most_rows) {
    const auto hidden = static_cast<int64_t>(table.row_count() - how.most_rows);
    write_note(out, table.rest_remark.empty() ? count_of(hidden, "more row") : table.rest_remark);
  }
  write_notes(out, table.notes);
}

}  // namespace kernlane
