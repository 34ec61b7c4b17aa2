#include "result/table.h"

#include <algorithm>
#include <utility>

namespace kernlane {

void ResultTable::make_rows(size_t count, RowMaker maker) {
  made_rows_ = count;
  maker_ = std::move(maker);
}

Cell ResultTable::keep(std::string text) {
  return text_cell(texts_->emplace_back(std::move(text)));
}

bool ResultTable::starts_group(size_t row) const {
  if (row == 0) return true;
  const auto group_of = [&](size_t index) {
    return std::span(cells_).subspan(index * fields.size(), group_fields);
  };
  return !std::ranges::equal(group_of(row), group_of(row - 1));
}

size_t ResultTable::group_count() const {
  if (group_fields == 0) return 1;
  size_t groups = 0;
  for (size_t row = 0; row < row_count(); ++row) groups += starts_group(row) ? 1U : 0U;
  return std::max<size_t>(groups, 1);
}

void ResultTable::limit_rows(size_t most) {
  if (group_fields == 0) {
    most_rows_ = std::min(most_rows_, most);
    return;
  }
  std::vector<Cell> kept;
  for (size_t row = 0, in_group = 0; row < row_count(); ++row) {
    in_group = starts_group(row) ? 0 : in_group + 1;
    const auto cells = std::span(cells_).subspan(row * fields.size(), fields.size());
    if (in_group < most) kept.insert(kept.end(), cells.begin(), cells.end());
  }
  cells_ = std::move(kept);
}

size_t ResultTable::row_count() const {
  const size_t stored_rows = fields.empty() ? 0 : cells_.size() / fields.size();
  return std::min(maker_ ? made_rows_ : stored_rows, most_rows_);
}

void ResultTable::read_row(size_t row, std::span<Cell> cells) const {
  if (!maker_) {
    std::ranges::copy(std::span(cells_).subspan(row * fields.size(), fields.size()), cells.begin());
    return;
  }
  std::ranges::fill(cells, Cell{});
  maker_(row, cells);
}

}  // namespace kernlane
