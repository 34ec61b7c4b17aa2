#pragma once

// Result tables as HTML, for the viewer's pages and the report alike.

#include <functional>
#include <span>
#include <string>

#include "render/html_markup.h"
#include "render/keyed_row.h"

namespace kernlane {

struct HtmlTable {
  size_t most_rows = 10;
  Priority least = Priority::kMedium;  // Columns that matter less are left out.
  // Where a row's name leads in the viewer.
  std::function<std::string(const KeyedRow&)> place_of;
};

struct Panel {
  std::string_view key;
  std::string_view title;
  bool is_wide = false;
  std::string_view report;  // The one that has all its rows, if any does.
};

// A titled box.
void write_panel(Markup& out, const Panel& panel, const Markup::Body& body);
// The first rows, a remark on the rest, and the notes. Without rows, the reason.
void write_table(Markup& out, const ResultTable& table, const HtmlTable& how = {});
// Those of a row's fields that have a value, each as a large figure under its heading.
struct Figured {
  std::string_view key;
  std::string_view heading;
};
void write_figures(Markup& out, const KeyedRow& row, std::span<const Figured> figures);
// The table of diagnosis_table(): a card for each finding, then the doubts.
void write_findings(Markup& out, const ResultTable& diagnosis, size_t most);
void write_note(Markup& out, std::string_view sentence);
void write_notes(Markup& out, std::span<const std::string> sentences);
// A bar that is `percent` full.
void write_meter(Markup& out, double percent);

// A whole file, which loads nothing and runs no script.
std::string html_document(std::string_view title, std::string_view style_sheet, const Markup& body);

}  // namespace kernlane
