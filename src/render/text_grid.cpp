#include "render/text_grid.h"

#include <algorithm>

#include "base/text.h"
#include "render/shorten.h"
#include "render/terminal.h"

namespace kernlane {
namespace {

constexpr std::string_view kGap = "  ";
constexpr size_t kNarrowestName = 12;
// Formatting millions of rows twice would double the time, so widths come from this many.
constexpr size_t kMostMeasuredRows = 50'000;

// Below this, digests keep to their main columns, so that they all have the same ones.
constexpr size_t kRoomyWidth = 130;

// Digests stand one under another, and line up if like columns are equally wide.
size_t usual_width(Unit unit) {
  if (unit == Unit::kNanos) return std::string_view("999.9 ms").size();
  if (unit == Unit::kCount) return std::string_view("99,999").size();
  return unit == Unit::kShare ? std::string_view("100.0%").size() : 0;
}

void end_line(std::string& text) {
  while (text.ends_with(' ')) text.pop_back();
  text += '\n';
}

}  // namespace

TextGrid::TextGrid(const ResultTable& table, size_t rows, const Style& style)
    : table_(table), style_(style) {
  const bool is_digest = table.digest_rows != 0;
  for (const ShownColumn& column : shown_columns(table, rows)) {
    if (is_digest && column.field->priority >= Priority::kLow && style.width < kRoomyWidth)
      continue;
    if (column.field->unit == Unit::kShare) {
      slots_.push_back({column, kBarWidth, true, is_digest ? Priority::kVital : Priority::kLowest});
    }
    const size_t least = is_digest ? usual_width(column.field->unit) : 0;
    slots_.push_back(
        {column, std::max(least, column.field->heading.size()), false, column.field->priority});
  }
  if (slots_.size() > 1 && slots_[slots_.size() - 2].column.is_name()) {
    section_ = slots_[slots_.size() - 2].column;
    slots_.erase(slots_.end() - 2);
    section_names_ = collect_names(*section_, rows);
    shorten(section_names_, section_->field->unit, style.width);
  }
  measure(rows);
  if (has_name()) names_ = collect_names(slots_.back().column, rows);
  for (const std::string& name : names_.shown)
    slots_.back().width = std::max(slots_.back().width, display_width(name));
  fit();
  if (has_name()) shorten(names_, slots_.back().column.field->unit, slots_.back().width);
}

std::string_view TextGrid::Names::of(const Cell& cell) const {
  const auto* name = std::get_if<std::string_view>(&cell);
  return name == nullptr ? std::string_view() : shown[numbers.at(*name)];
}

void TextGrid::measure(size_t rows) {
  // Beside a name, other text is kept short.
  const size_t widest_text = has_name() ? style_.width / 4 : style_.width / 2;
  std::vector<Cell> cells(table_.fields.size());
  const auto measure_row = [&](size_t row) {
    table_.read_row(row, cells);
    for (Slot& slot : slots_) {
      if (slot.is_bar || slot.column.is_name()) continue;
      const size_t width = display_width(slot.column.text(cells, style_.unicode));
      slot.width =
          std::max(slot.width, slot.column.is_text() ? std::min(width, widest_text) : width);
    }
  };
  for (size_t row = 0; row < rows; row += ((rows / kMostMeasuredRows) | 1U)) measure_row(row);
  measure_row(rows - 1);
}

TextGrid::Names TextGrid::collect_names(const ShownColumn& column, size_t rows) const {
  Names names;
  std::vector<Cell> cells(table_.fields.size());
  for (size_t row = 0; row < rows; ++row) {
    table_.read_row(row, cells);
    const auto* name = std::get_if<std::string_view>(&cells[column.first]);
    if (name != nullptr && names.numbers.try_emplace(*name, names.shown.size()).second)
      names.shown.push_back(printable(*name));
  }
  return names;
}

size_t TextGrid::width_before_name() const {
  size_t width = 0;
  for (const Slot& slot : slots_) {
    if (!slot.column.is_name()) width += slot.width + kGap.size();
  }
  return width;
}

void TextGrid::fit() {
  const bool needs_room =
      table_.digest_rows != 0 || (has_name() && slots_.back().column.field->unit == Unit::kSymbol);
  const size_t usual_percent = needs_room ? 42 : 32;
  const size_t fair_percent = section_ ? 60 : usual_percent;
  const size_t natural = has_name() ? slots_.back().width : 0;
  const auto name_room = [&](Priority leaving) {
    // Only the lesser columns make way for a long name.
    const size_t percent = leaving <= Priority::kHigh ? 28 : fair_percent;
    return std::min(natural, std::max(kNarrowestName, style_.width * percent / 100));
  };
  for (const Priority leaving :
       {Priority::kLowest, Priority::kLow, Priority::kMedium, Priority::kHigh, Priority::kVital}) {
    for (size_t index = slots_.size();
         index-- > 0 && width_before_name() + name_room(leaving) > style_.width;) {
      const Slot& slot = slots_[index];
      if (slot.priority != leaving || slot.column.is_name()) continue;
      if (!slot.is_bar)
        hidden_headings_.insert(hidden_headings_.begin(), slot.column.field->heading);
      slots_.erase(slots_.begin() + static_cast<ptrdiff_t>(index));
    }
  }
  if (has_name())
    slots_.back().width =
        std::max(kNarrowestName, style_.width - std::min(style_.width, width_before_name()));
}

void TextGrid::shorten(Names& names, Unit unit, size_t width) const {
  if (unit == Unit::kProse) return;
  names.shown =
      shorten_names(names.shown, unit == Unit::kSymbol ? NameKind::kSymbol : NameKind::kLabel,
                    width, ellipsis(style_));
}

void TextGrid::append_padded(const Slot& slot, std::string_view value, std::string& text) const {
  const size_t padding = slot.width - std::min(slot.width, display_width(value));
  if (slot.column.is_text()) {
    text.append(elide(value, slot.width, ellipsis(style_))).append(padding, ' ');
  } else {
    text.append(padding, ' ').append(value);
  }
  text += kGap;
}

void TextGrid::append_name(std::span<const Cell> cells, std::string& text) const {
  const Slot& slot = slots_.back();
  const std::string_view shown = names_.of(cells[slot.column.first]);
  if (shown.empty()) return;
  if (slot.column.field->unit != Unit::kProse) {
    text += shown;
    return;
  }
  const std::string prose = with_micro_sign(std::string(shown), style_.unicode);
  for (std::string indent; const std::string_view line : wrap(prose, slot.width)) {
    text.append(indent).append(line);
    indent = "\n" + std::string(width_before_name(), ' ');
  }
}

std::string TextGrid::heading() const {
  std::string text;
  for (const Slot& slot : slots_) {
    if (slot.column.is_name()) {
      text += slot.column.field->heading;
    } else {
      append_padded(slot, slot.is_bar ? "" : slot.column.field->heading, text);
    }
  }
  while (text.ends_with(' ')) text.pop_back();
  return paint(text, Ink::kFaint, style_) + "\n";
}

void TextGrid::append_section(size_t row, std::span<const Cell> cells, std::string& text) const {
  if (!section_) return;
  const Cell& name = cells[section_->first];
  if (row != 0) {
    std::vector<Cell> above(cells.size());
    table_.read_row(row - 1, above);
    if (above[section_->first] == name) return;
    text += '\n';
  }
  if (const std::string_view shown = section_names_.of(name); !shown.empty())
    text.append(paint(shown, Ink::kStrong, style_)) += '\n';
}

void TextGrid::append_row(size_t row, std::span<const Cell> cells, std::string& text) const {
  append_section(row, cells, text);
  for (const Slot& slot : slots_) {
    if (slot.is_bar) {
      const auto* percent = std::get_if<double>(&cells[slot.column.first]);
      text.append(bar(percent != nullptr ? *percent : 0, style_)).append(kGap);
    } else if (slot.column.is_name()) {
      append_name(cells, text);
    } else {
      append_padded(slot, slot.column.text(cells, style_.unicode), text);
    }
  }
  end_line(text);
}

}  // namespace kernlane
