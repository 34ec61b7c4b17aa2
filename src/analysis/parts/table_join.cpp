#include "analysis/parts/table_join.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <tuple>
#include <utility>

#include "base/parallel.h"

namespace kernlane {
namespace {

OwnedCell own(const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return std::string(*text);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* integer = std::get_if<int64_t>(&cell)) return *integer;
  return {};
}

Cell lend(const OwnedCell& cell, ResultTable& table) {
  if (const auto* text = std::get_if<std::string>(&cell))
    return text->empty() ? Cell{std::string_view("")} : table.keep(*text);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* integer = std::get_if<int64_t>(&cell)) return *integer;
  return {};
}

void shift_instants(std::span<const Field> fields, std::span<OwnedCell> cells, Nanos by) {
  for (size_t column = 0; column < fields.size(); ++column) {
    auto* time = std::get_if<int64_t>(&cells[column]);
    if (time != nullptr && fields[column].unit == Unit::kInstant) *time = saturating_add(*time, by);
  }
}

// Whole numbers are sums, unless their names say otherwise. Fractions are worked out anew.
void combine(std::string_view key, OwnedCell& so_far, const OwnedCell& cell) {
  auto* known = std::get_if<int64_t>(&so_far);
  const auto* more = std::get_if<int64_t>(&cell);
  if (known == nullptr || more == nullptr) return;
  if (key.starts_with("min_")) {
    *known = std::min(*known, *more);
  } else {
    *known = key.starts_with("max_") ? std::max(*known, *more) : saturating_add(*known, *more);
  }
}

// A name that a file lacks is shown by its number, which means another name in another source.
void renumber_missing_name(OwnedCell& cell, size_t first_source) {
  constexpr std::string_view kOfSource = " of source ";
  auto* name = std::get_if<std::string>(&cell);
  if (name == nullptr || first_source == 0 || !name->starts_with("<missing name ")) return;
  const size_t end = std::min(name->find(kOfSource), name->size() - 1);
  const size_t own_source =
      std::strtoul(name->c_str() + std::min(end + kOfSource.size(), name->size()), nullptr, 10);
  *name = fmt::format("{}{}{}>", name->substr(0, end), kOfSource, first_source + own_source);
}

double real_of(const OwnedCell& cell) { return static_cast<double>(std::get<int64_t>(cell)); }

}  // namespace

TablePart part_of(const ResultTable& table, Nanos start) {
  TablePart part;
  for (const Field& field : table.fields) part.priorities.push_back(field.priority);
  std::vector<Cell> cells(table.fields.size());
  for (size_t row = 0; row < table.row_count(); ++row) {
    table.read_row(row, cells);
    std::vector<OwnedCell>& owned = part.rows.emplace_back(cells.size());
    std::ranges::transform(cells, owned.begin(), own);
    shift_instants(table.fields, owned, start);
  }
  return part;
}

TableJoin::TableJoin(const ResultTable& blank)
    : fields_(blank.fields),
      label_(has("name") ? column("name") : std::min(column("layer"), column("calls"))) {}

size_t TableJoin::column(std::string_view key) const {
  return static_cast<size_t>(std::ranges::find(fields_, key, &Field::key) - fields_.begin());
}

void TableJoin::add(TablePart part, size_t first_source) {
  for (size_t place = 0; place < fields_.size(); ++place)
    fields_[place].priority = std::min(fields_[place].priority, part.priorities[place]);
  const size_t median = column("median_ns");
  for (std::vector<OwnedCell>& cells : part.rows) {
    for (OwnedCell& cell : cells) renumber_missing_name(cell, first_source);
    is_tallied_ = median < cells.size() && std::holds_alternative<std::string>(cells[median]);
    if (is_tallied_) {
      tally(std::move(cells));
    } else {
      rows_.push_back({std::move(cells), {}});
    }
  }
}

void TableJoin::tally(std::vector<OwnedCell> cells) {
  const size_t calls = column("calls");
  OwnedCell& median = cells[column("median_ns")];
  const std::string durations = std::move(std::get<std::string>(median));
  median.emplace<std::monostate>();
  size_t place = rows_.size();
  if (!has("process")) {
    const auto subject = std::span(cells).first(calls);
    place = places_.try_emplace(std::vector(subject.begin(), subject.end()), place).first->second;
  }
  if (place == rows_.size()) {
    rows_.push_back({std::move(cells), {}});
  } else {
    for (size_t next = calls; next < cells.size(); ++next)
      combine(fields_[next].key, rows_[place].cells[next], cells[next]);
  }
  rows_[place].durations.add(durations);
}

void TableJoin::work_out(Row& row) const {
  const Statistics all = std::exchange(row.durations, {}).statistics();
  std::vector<OwnedCell>& cells = row.cells;
  cells[column("avg_ns")] = all.mean;
  cells[column("median_ns")] = all.median;
  cells[column("stddev_ns")] = all.stddev;
  if (!has("total_bytes")) return;
  const double bytes = real_of(cells[column("total_bytes")]);
  cells[column("avg_bytes")] = bytes / static_cast<double>(all.count);
  if (all.total > 0)
    cells[column("bytes_per_second")] = bytes * 1e9 / static_cast<double>(all.total);
}

void TableJoin::rank_by(std::string_view key, std::string_view share_key) {
  const size_t measure = column(key);
  const size_t share = column(share_key);
  std::ranges::stable_sort(rows_, std::greater(),
                           [&](const Row& row) { return std::get<int64_t>(row.cells[measure]); });
  double all = 0;
  for (const Row& row : rows_) all += real_of(row.cells[measure]);
  for (Row& row : rows_) row.cells[share] = all > 0 ? 100 * real_of(row.cells[measure]) / all : 0.0;
}

void TableJoin::fill(ResultTable& table, Nanos start) {
  if (is_tallied_) {
    parallel_for(rows_.size(), [&](size_t row) { work_out(rows_[row]); });
    const size_t detail = has("input_shapes") ? column("input_shapes") : label_;
    std::ranges::stable_sort(
        rows_, {}, [&](const Row& row) { return std::tie(row.cells[label_], row.cells[detail]); });
    rank_by("total_ns", "percent");
    if (has("self_ns")) rank_by("self_ns", "self_percent");
  }
  for (size_t place = 0; place < fields_.size(); ++place) {
    // Whether processes need telling apart is known only of all the files together.
    const std::string_view key = fields_[place].key;
    if (key != "process" && key != "origin") table.fields[place].priority = fields_[place].priority;
  }
  for (Row& row : rows_) {
    shift_instants(fields_, row.cells, -start);
    for (const OwnedCell& cell : row.cells) table.add_cells({lend(cell, table)});
  }
}

}  // namespace kernlane
