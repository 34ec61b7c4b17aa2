#include "sql/sorted_index.h"

#include <algorithm>

#include "base/search.h"

namespace kernlane::sql {
namespace {

constexpr size_t kBlockBits = 4;
constexpr size_t kBlock = size_t{1} << kBlockBits;

// The first position of the run whose key is not `is_before`. A join mostly asks for keys in their
// order, so the search widens from a guess.
template <class IsBefore>
size_t search(const int64_t* keys, RowRun run, size_t guess, const IsBefore& is_before) {
  if (run.size() == 0 || !is_before(keys[run.first])) return run.first;
  if (is_before(keys[run.end - 1])) return run.end;
  return run.first + partition_near(std::span(keys + run.first, run.size()),
                                    std::clamp(guess, run.first, run.end) - run.first, is_before);
}

}  // namespace

SortedIndex::SortedIndex(RowRun rows, std::span<const ColumnKeys* const> columns,
                         const ColumnKeys* ends)
    : keys_(columns.size()) {
  rows_.resize(rows.size());
  for (size_t index = 0; index < rows_.size(); ++index) rows_[index] = rows.at(rows.first + index);
  // From the last column to the first, since each sort keeps the order of ties.
  for (size_t column = columns.size(); column-- > 0;) keys_[0] = columns[column]->sort(rows_);
  for (size_t column = 1; column < columns.size(); ++column) {
    std::ranges::transform(rows_, keys_[column].extend(rows_.size()), [&](RowNumber row) {
      return (*columns[column])[row].value_or(INT64_MIN);
    });
  }
  if (ends != nullptr) add_ends(*ends);
}

void SortedIndex::add_ends(const ColumnKeys& ends) {
  ends_follow_starts_ = true;
  int64_t* next = latest_ends_.emplace_back().extend(rows_.size());
  for (size_t position = 0; position < rows_.size(); ++position) {
    const std::optional<int64_t> end = ends[rows_[position]];
    if (end && *end < keys_.back()[position]) ends_follow_starts_ = false;
    *next++ = end.value_or(INT64_MIN);
  }
  while (latest_ends_.back().size() > kBlock) {
    const std::span<const int64_t> below = latest_ends_.back();
    Buffer<int64_t> level;
    for (size_t first = 0; first < below.size(); first += kBlock)
      level.push_back(
          std::ranges::max(below.subspan(first, std::min(kBlock, below.size() - first))));
    latest_ends_.push_back(std::move(level));
  }
}

RowRun SortedIndex::find(std::span<const Bounds> bounds) {
  RowRun run{rows_.data(), 0, rows_.size()};
  for (size_t column = 0; column < keys_.size(); ++column) {
    Bounds wanted = bounds[column];
    if (column + 1 == keys_.size() && ends_follow_starts_)
      wanted.high = std::min(wanted.high, bounds.back().high);
    const int64_t* keys = keys_[column].data();
    run.first = search(keys, run, last_found_, [&](int64_t key) { return key < wanted.low; });
    run.end = search(keys, run, run.first, [&](int64_t key) { return key <= wanted.high; });
  }
  last_found_ = run.first;
  return run;
}

size_t SortedIndex::first_reaching(RowRun run, int64_t time) const {
  size_t level = 0;
  for (size_t node = run.first; (node << (level * kBlockBits)) < run.end;) {
    if (latest_ends_[level][node] < time) {
      for (++node; node % kBlock == 0 && level + 1 < latest_ends_.size(); ++level) node /= kBlock;
    } else if (level == 0) {
      return node;
    } else {
      --level;
      node *= kBlock;
    }
  }
  return run.end;
}

}  // namespace kernlane::sql
