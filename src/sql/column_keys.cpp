#include "sql/column_keys.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/key_map.h"

namespace kernlane::sql {
namespace {

// A stable radix sort. Most columns have few values or a narrow spread, and take a pass or two.
void sort_by_keys(std::span<int64_t> keys, std::span<RowNumber> rows) {
  if (std::ranges::is_sorted(keys)) return;
  constexpr unsigned kDigitBits = 11;
  constexpr size_t kDigits = size_t{1} << kDigitBits;
  const auto [least, most] = std::ranges::minmax(keys);
  const auto offset = [base = static_cast<uint64_t>(least)](int64_t key) {
    return static_cast<uint64_t>(key) - base;
  };
  Buffer<int64_t> moved_keys;
  Buffer<RowNumber> moved_rows;
  moved_keys.resize(keys.size());
  moved_rows.resize(keys.size());
  const auto bits = static_cast<unsigned>(std::bit_width(offset(most)));
  for (unsigned shift = 0; shift < bits; shift += kDigitBits) {
    std::array<size_t, kDigits> places{};
    for (const int64_t key : keys) ++places[(offset(key) >> shift) % kDigits];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (size_t index = 0; index < keys.size(); ++index) {
      const size_t place = places[(offset(keys[index]) >> shift) % kDigits]++;
      moved_keys[place] = keys[index];
      moved_rows[place] = rows[index];
    }
    std::ranges::copy(moved_keys, keys.begin());
    std::ranges::copy(moved_rows, rows.begin());
  }
}

}  // namespace

ColumnKeys::ColumnKeys(const TableColumn& column, RowRun rows)
    : read_(column.read), is_text_(column.type == ColumnType::kText) {
  if (is_text_ && rows.size() != 0) rank_texts(rows);
}

void ColumnKeys::rank_texts(RowRun rows) {
  // Texts are first told apart by where they lie, which spares hashing long names for each row.
  KeyMap<Key<3>, uint32_t> numbers;
  std::vector<std::string_view> found;
  ranks_ = Buffer<uint32_t>(size_t{rows.at(rows.end - 1)} + 1, kNoRank);
  for (size_t position = rows.first; position < rows.end; ++position) {
    const Value value = read_(rows.at(position));
    if (value.is_null()) continue;
    const std::string_view text = value.bytes();
    const auto address = std::bit_cast<std::array<uint32_t, 2>>(text.data());
    ranks_[rows.at(position)] =
        numbers.get({address[0], address[1], static_cast<uint32_t>(text.size())}, [&] {
          found.push_back(text);
          return static_cast<uint32_t>(found.size() - 1);
        });
  }
  texts_ = found;
  std::ranges::sort(texts_);
  std::vector<uint32_t> rank_of(found.size());
  std::ranges::transform(found, rank_of.begin(), [&](std::string_view text) {
    return static_cast<uint32_t>(bounds_of(text).low);
  });
  for (uint32_t& rank : ranks_) {
    if (rank != kNoRank) rank = rank_of[rank];
  }
}

Bounds ColumnKeys::bounds_of(std::string_view text) const {
  const auto found = std::ranges::lower_bound(texts_, text);
  if (found == texts_.end() || *found != text) return Bounds::none();
  return {found - texts_.begin(), found - texts_.begin()};
}

Buffer<int64_t> ColumnKeys::sort(std::span<RowNumber> rows) const {
  Buffer<int64_t> keys;
  keys.resize(rows.size());
  Buffer<RowNumber> nulls;
  // From the back, so that the rows with a value end up there.
  size_t first_value = rows.size();
  for (size_t index = rows.size(); index-- > 0;) {
    if (const std::optional<int64_t> key = (*this)[rows[index]]) {
      keys[--first_value] = *key;
      rows[first_value] = rows[index];
    } else {
      nulls.push_back(rows[index]);
    }
  }
  std::ranges::reverse_copy(nulls, rows.begin());
  std::fill_n(keys.begin(), first_value, INT64_MIN);
  sort_by_keys(std::span(keys).subspan(first_value), rows.subspan(first_value));
  return keys;
}

}  // namespace kernlane::sql
