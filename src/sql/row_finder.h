#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sql/sorted_index.h"

namespace kernlane::sql {

// One way to look rows up. A search gives bounds for each of `columns`, and then for `ends`.
struct Lookup {
  // All but the last are looked up by one value. Rows come in the order of the last.
  std::vector<size_t> columns;
  std::optional<size_t> ends;  // Set only if the last column is the rows' start.

  auto operator<=>(const Lookup&) const = default;
};

// What a search found: at least the rows within its bounds.
class Matches {
 public:
  bool done() const { return run_.first == run_.end; }
  RowNumber row() const { return run_.at(is_reversed_ ? run_.end - 1 : run_.first); }
  void next() {
    is_reversed_ ? --run_.end : ++run_.first;
    pass_early_ends();
  }
  // Not for a lookup with ends.
  void reverse() { is_reversed_ = true; }
  void clear() { set({}); }

 private:
  friend class RowFinder;

  void set(RowRun run, const SortedIndex* index = nullptr, int64_t least_end = 0);
  void pass_early_ends() {
    if (index_ != nullptr) run_.first = index_->first_reaching(run_, least_end_);
  }

  RowRun run_;
  bool is_reversed_ = false;
  const SortedIndex* index_ = nullptr;
  int64_t least_end_ = 0;
  Buffer<RowNumber> scanned_;
};

// Searches one table during one statement, and holds the indexes that this calls for.
class RowFinder {
 public:
  // An index is made at the second search. For a single one, a scan is quicker.
  struct Route {
    Lookup lookup;
    bool was_searched = false;
    std::optional<SortedIndex> index;
  };

  explicit RowFinder(const Table& searched) : table(searched), id_count_(searched.id_count()) {}

  const Table& table;

  RowRun all_rows();
  const ColumnKeys& keys(size_t column);
  // About how many rows share one of the column's values.
  double rows_per_value(size_t column);

  Route& route(const Lookup& lookup);
  void search(Route& route, std::span<const Bounds> bounds, Matches& matches);

 private:
  RowRun rows_with_ids(Bounds ids);
  void scan(const Lookup& lookup, std::span<const Bounds> bounds, Matches& matches);

  size_t id_count_;
  std::optional<Buffer<RowNumber>> members_;
  std::map<size_t, ColumnKeys> keys_;
  std::map<size_t, double> rows_per_value_;
  std::map<Lookup, Route> routes_;
};

}  // namespace kernlane::sql
