#include "model/packed/packed_table.h"

#include <algorithm>
#include <optional>

#include "base/bit_packing.h"
#include "base/parallel.h"
#include "base/vectorised.h"

namespace kernlane {
namespace {

// Small enough that a page stays in the cache, and that one long gap widens few numbers.
constexpr size_t kPageRows = 4096;

// These wrap, since the times of a damaged file can be anything.
int64_t minus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}
int64_t plus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

KERNLANE_VECTORISED TimeSpan bounds_of(std::span<const int64_t> numbers) {
  int64_t least = kLatest;
  int64_t most = kEarliest;
  for (const int64_t number : numbers) {
    least = std::min(least, number);
    most = std::max(most, number);
  }
  return {least, most};
}

uint64_t spread_of(TimeSpan bounds) {
  return static_cast<uint64_t>(minus(bounds.end, bounds.start));
}

std::vector<uint32_t> rows_within(TimeSpan bounds, const Buffer<int64_t>& keys) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    if (keys[row] >= bounds.start && keys[row] <= bounds.end) rows.push_back(row);
  }
  return rows;
}

void keep_rows(std::span<const uint32_t> rows, Buffer<int64_t>& numbers) {
  for (size_t kept = 0; const uint32_t row : rows) numbers[kept++] = numbers[row];
  numbers.resize(rows.size());
}

}  // namespace

PackedTable::PackedColumn PackedTable::pack(std::span<const int64_t> numbers,
                                            std::span<const int64_t> first_column,
                                            Buffer<int64_t>& scratch) {
  PackedColumn column{bounds_of(numbers), Base::kZero, numbers[0]};
  std::span<const int64_t> best = numbers;
  uint64_t least_spread = spread_of(column.bounds);
  const auto consider = [&](Base base, std::span<const int64_t> differences) {
    const uint64_t spread = spread_of(bounds_of(differences));
    if (spread >= least_spread) return;
    column.base = base;
    best = differences;
    least_spread = spread;
  };
  scratch.resize(2 * numbers.size());
  if (least_spread != 0) {
    const std::span steps = std::span(scratch).first(numbers.size());
    steps[0] = 0;
    std::ranges::transform(numbers.subspan(1), numbers, steps.begin() + 1, minus);
    consider(Base::kRowAbove, steps);
  }
  if (least_spread != 0 && !first_column.empty()) {
    const std::span distances = std::span(scratch).last(numbers.size());
    std::ranges::transform(numbers, first_column, distances.begin(), minus);
    consider(Base::kFirstColumn, distances);
  }
  pack_run(best, column.bits);
  return column;
}

void PackedTable::unpack(const PackedColumn& column, std::span<const int64_t> first_column,
                         Buffer<int64_t>& numbers) {
  numbers.clear();
  unpack_runs(column.bits, numbers);
  if (column.base == Base::kRowAbove) {
    for (int64_t above = column.first; int64_t& number : numbers)
      above = number = plus(above, number);
  } else if (column.base == Base::kFirstColumn) {
    std::ranges::transform(numbers, first_column, numbers.begin(), plus);
  }
}

Buffer<int64_t> PackedTable::numbers_of(const Page& page, size_t column) {
  Buffer<int64_t> first_column;
  if (page.columns[column].base == Base::kFirstColumn) unpack(page.columns[0], {}, first_column);
  Buffer<int64_t> numbers;
  unpack(page.columns[column], first_column, numbers);
  return numbers;
}

void PackedTable::add(const Columns& columns) {
  const size_t rows = columns[0].size();
  const size_t first_page = pages_.size();
  rows_ += rows;
  pages_.resize(first_page + ((rows + kPageRows - 1) / kPageRows));
  parallel_for(pages_.size() - first_page, [&](size_t number) {
    Page& page = pages_[first_page + number];
    page.rows = std::min(kPageRows, rows - (number * kPageRows));
    page.columns.resize(columns.size());
    Buffer<int64_t> first_column;
    Buffer<int64_t> numbers;
    Buffer<int64_t> scratch;
    for (size_t place = 0; place < columns.size(); ++place) {
      if (columns[place].size() == 0) continue;
      numbers.resize(page.rows);
      columns[place].read(number * kPageRows, numbers);
      page.columns[place] = pack(numbers, first_column, scratch);
      if (place == 0) std::swap(first_column, numbers);
    }
  });
}

void PackedTable::sample(size_t key_column, size_t stride, std::vector<int64_t>& keys) const {
  size_t row = 0;
  for (const Page& page : pages_) {
    if (row < page.rows) {
      const Buffer<int64_t> numbers = numbers_of(page, key_column);
      for (; row < page.rows; row += stride) keys.push_back(numbers[row]);
    }
    row -= page.rows;
  }
}

void PackedTable::unpack(size_t key_column, Keys keys, const Columns& columns) const {
  struct Task {
    const Page* page;
    size_t first_row;
    std::optional<std::vector<uint32_t>> chosen;  // Unless all rows are.
  };
  std::vector<Task> tasks;
  size_t rows = columns[0].size();
  for (const Page& page : pages_) {
    const Keys bounds = page.columns[key_column].bounds;
    if (bounds.clipped_to(keys).empty()) continue;
    Task& task = tasks.emplace_back(Task{&page, rows});
    if (bounds.clipped_to(keys) != bounds)
      task.chosen = rows_within(keys, numbers_of(page, key_column));
    rows += task.chosen ? task.chosen->size() : page.rows;
  }
  if (tasks.empty()) return;

  std::vector<size_t> places;
  for (size_t place = 0; place < columns.size(); ++place) {
    if (!columns[place] || tasks[0].page->columns[place].bits.empty()) continue;
    columns[place].resize(rows);
    places.push_back(place);
  }
  parallel_for(tasks.size(), [&](size_t number) {
    const Task& task = tasks[number];
    if (task.chosen && task.chosen->empty()) return;
    const Buffer<int64_t> first_column = numbers_of(*task.page, 0);
    Buffer<int64_t> numbers;
    for (const size_t place : places) {
      unpack(task.page->columns[place], first_column, numbers);
      if (task.chosen) keep_rows(*task.chosen, numbers);
      columns[place].write(task.first_row, numbers);
    }
  });
}

void PackedTable::drop_through(size_t key_column, int64_t key) {
  std::erase_if(pages_,
                [&](const Page& page) { return page.columns[key_column].bounds.end <= key; });
}

}  // namespace kernlane
