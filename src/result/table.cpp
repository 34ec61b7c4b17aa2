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
