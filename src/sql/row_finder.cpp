#include "sql/row_finder.h"

#include <algorithm>

#include "base/key_map.h"

namespace kernlane::sql {
namespace {

bool is_unbounded(Bounds bounds) { return bounds.low == INT64_MIN && bounds.high == INT64_MAX; }

// An index keeps NULL with the least integer, and cannot go on from a column that is not fixed.
bool suits_index(const Lookup& lookup, std::span<const Bounds> bounds) {
  return std::ranges::none_of(bounds, [](Bounds one) { return one.high == INT64_MIN; }) &&
         std::ranges::all_of(bounds.first(lookup.columns.size() - 1),
                             [](Bounds one) { return one.low == one.high; });
}

}  // namespace

void Matches::set(RowRun run, const SortedIndex* index, int64_t least_end) {
  run_ = run;
  is_reversed_ = false;
  index_ = index;
  least_end_ = least_end;
  pass_early_ends();
}

RowRun RowFinder::all_rows() {
  if (!table.has_row) return {nullptr, 0, id_count_};
  if (!members_) {
    Buffer<RowNumber> members;
    for (RowNumber row = 0; row < id_count_; ++row) {
      if (table.has_row(row)) members.push_back(row);
    }
    members_ = std::move(members);
  }
  return {members_->data(), 0, members_->size()};
}

const ColumnKeys& RowFinder::keys(size_t column) {
  return keys_.try_emplace(column, table.columns[column], all_rows()).first->second;
}

double RowFinder::rows_per_value(size_t column) {
  if (const auto known = rows_per_value_.find(column); known != rows_per_value_.end())
    return known->second;
  constexpr size_t kSampleSize = 512;
  const RowRun rows = all_rows();
  const size_t stride = (rows.size() / kSampleSize) + 1;
  const TableColumn& values = table.columns[column];
  std::map<std::pair<int64_t, std::string_view>, size_t> counts;
  size_t sampled = 0;
  // At uneven steps, since traces repeat themselves.
  for (size_t first = 0; first + stride <= rows.size(); first += stride) {
    const Value value = values.read(rows.at(first + (KeyHash()(first) % stride)));
    if (value.is_null()) continue;
    ++(values.type == ColumnType::kText ? counts[{0, value.bytes()}]
                                        : counts[{value.integer(), {}}]);
    ++sampled;
  }
  const auto seen = [&](size_t times) {
    return static_cast<double>(std::ranges::count(counts, times, [](auto& n) { return n.second; }));
  };
  // Chao's estimate: many values seen once, and few twice, mean that many more went unseen.
  const double unseen = stride == 1 ? 0 : seen(1) * (seen(1) - 1) / (2 * (seen(2) + 1));
  const double distinct = static_cast<double>(counts.size()) + unseen;
  return rows_per_value_[column] =
             counts.size() == sampled ? 1 : static_cast<double>(sampled * stride) / distinct;
}

RowFinder::Route& RowFinder::route(const Lookup& lookup) {
  Route& found = routes_[lookup];
  found.lookup = lookup;
  return found;
}

RowRun RowFinder::rows_with_ids(Bounds ids) {
  ids.narrow({0, static_cast<int64_t>(id_count_) - 1});
  if (ids.empty()) return {};
  const RowRun run{nullptr, static_cast<size_t>(ids.low), static_cast<size_t>(ids.high) + 1};
  if (!table.has_row) return run;
  if (run.size() == 1) return table.has_row(run.at(run.first)) ? run : RowRun{};
  const RowNumber* members = all_rows().list;
  const auto position_of = [&](size_t id) {
    return static_cast<size_t>(std::ranges::lower_bound(*members_, id) - members);
  };
  return {members, position_of(run.first), position_of(run.end)};
}

void RowFinder::scan(const Lookup& lookup, std::span<const Bounds> bounds, Matches& matches) {
  Buffer<RowNumber>& rows = matches.scanned_;
  const RowRun all = all_rows();
  rows.resize(all.size());
  for (size_t position = 0; position < all.end; ++position) rows[position] = all.at(position);
  for (size_t slot = 0; slot < bounds.size(); ++slot) {
    if (is_unbounded(bounds[slot])) continue;
    const ColumnKeys& column =
        keys(slot < lookup.columns.size() ? lookup.columns[slot] : *lookup.ends);
    const auto left_out = std::ranges::remove_if(rows, [&](RowNumber row) {
      const std::optional<int64_t> key = column[row];
      return !key || !bounds[slot].contains(*key);
    });
    rows.resize(rows.size() - left_out.size());
  }
  keys(lookup.columns.back()).sort(rows);
  matches.set({rows.data(), 0, rows.size()});
}

void RowFinder::search(Route& route, std::span<const Bounds> bounds, Matches& matches) {
  const Lookup& lookup = route.lookup;
  if (lookup.columns.front() == kIdColumn) return matches.set(rows_with_ids(bounds.front()));
  if (std::ranges::any_of(bounds, &Bounds::empty)) return matches.clear();
  if (!std::exchange(route.was_searched, true) || !suits_index(lookup, bounds))
    return scan(lookup, bounds, matches);
  if (!route.index) {
    std::vector<const ColumnKeys*> columns;
    columns.reserve(lookup.columns.size());
    for (const size_t column : lookup.columns) columns.push_back(&keys(column));
    route.index.emplace(all_rows(), columns, lookup.ends ? &keys(*lookup.ends) : nullptr);
  }
  matches.set(route.index->find(bounds), lookup.ends ? &*route.index : nullptr, bounds.back().low);
}

}  // namespace kernlane::sql
