#include "formats/nsys/pass.h"

#include <algorithm>

namespace kernlane::nsys {
namespace {

BatchColumn* find_column(Batch& batch, std::string_view name) {
  const BatchColumn* found = batch.find(name);
  return found == nullptr ? nullptr
                          : &batch.columns[static_cast<size_t>(found - batch.columns.data())];
}

// Rows are then "not collected" by the rule that holds for stored zeros.
void clear_untimed_rows(const BatchColumn& lacking, std::span<int64_t> other) {
  for (const uint32_t row : lacking.nulls) other[row] = 0;
}

// For a column of integers, and rows that ascend.
void remove_rows(BatchColumn& column, std::span<const uint32_t> rows) {
  int64_t* values = column.values.data();
  int64_t* next = values + rows.front();
  for (size_t index = 0; index < rows.size(); ++index) {
    const size_t end = index + 1 < rows.size() ? rows[index + 1] : column.values.size();
    next = std::copy(values + rows[index] + 1, values + end, next);
  }
  column.values.resize(column.values.size() - rows.size());
  std::erase_if(column.nulls, [&](uint32_t row) { return std::ranges::binary_search(rows, row); });
  for (uint32_t& row : column.nulls)
    row -= static_cast<uint32_t>(std::ranges::lower_bound(rows, row) - rows.begin());
}

}  // namespace

std::span<int64_t> column_of(Batch& batch, std::string_view name) {
  BatchColumn* column = find_column(batch, name);
  return column == nullptr ? std::span<int64_t>() : column->values;
}

void replace_nulls(Batch& batch, std::string_view name, int64_t value) {
  BatchColumn* column = find_column(batch, name);
  if (column == nullptr) return;
  for (const uint32_t row : column->nulls) column->values[row] = value;
  column->nulls.clear();
}

std::span<int64_t> fill_column(Batch& batch, std::string_view name, int64_t value) {
  BatchColumn* column = find_column(batch, name);
  if (column == nullptr) {
    column = &batch.columns.emplace_back();
    column->info.name = name;
  }
  column->nulls.clear();
  column->values.resize(batch.rows);
  std::ranges::fill(column->values, value);
  return column->values;
}

bool drop_rows(Batch& batch, std::string_view name, int64_t lowest, int64_t highest) {
  const auto values = batch.integers(name);
  const auto is_dropped = [&](int64_t value) { return value >= lowest && value <= highest; };
  std::vector<uint32_t> dropped;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (is_dropped(values[row])) dropped.push_back(row);
  }
  if (dropped.empty()) return false;
  for (BatchColumn& column : batch.columns) remove_rows(column, dropped);
  batch.rows -= dropped.size();
  return true;
}

TimeSpan Pass::times(const Record& row) const {
  const int64_t start = row.integer("start", kEarliest);
  const int64_t end = row.integer("end", kEarliest);
  if (start == kEarliest || end == kEarliest || (start | end) == 0) return {0, 0};
  return {time(start), time(end)};
}

void Pass::shift_times(Batch& batch) const {
  if (batch.find("start") == nullptr || batch.find("end") == nullptr) {
    for (const std::string_view name : {"start", "end"}) fill_column(batch, name, 0);
    return;
  }
  const auto starts = column_of(batch, "start");
  const auto ends = column_of(batch, "end");
  clear_untimed_rows(*batch.find("start"), ends);
  clear_untimed_rows(*batch.find("end"), starts);
  for (size_t row = 0; row < starts.size(); ++row) {
    if ((starts[row] | ends[row]) == 0) continue;
    starts[row] = time(starts[row]);
    ends[row] = time(ends[row]);
  }
}

void Pass::split_owners(Batch& batch, bool has_threads) {
  if (batch.find("processId") == nullptr) {
    fill_column(batch, "processId", event::kOwnProcess);
    return;
  }
  const auto threads = has_threads ? fill_column(batch, "threadId", 0) : std::span<int64_t>();
  const auto owners = column_of(batch, "processId");
  if (has_threads) std::ranges::transform(owners, threads.begin(), thread_of);
  if (is_constant(owners)) {
    std::ranges::fill(owners, processes.of(owners[0]));
  } else {
    for (int64_t& owner : owners) owner = processes.of(owner);
  }
}

void Pass::translate_names(Batch& batch, std::string_view column) {
  constexpr int64_t kNull = kEarliest;
  replace_nulls(batch, column, kNull);
  for (int64_t& id : column_of(batch, column)) id = id == kNull ? 0 : strings.of_id(id).id;
}

void Pass::forward(std::string_view table, const TableSchema& schema, std::string_view owner,
                   Picks needed, const Picks& optional, const std::function<void(Batch&)>& patch) {
  const Wanted wanted = sink.wanted(schema.name);
  if (!wanted.rows) return;
  // A .klt stores an end as a duration, if it follows its start.
  needed.insert(needed.begin(), {"start", "end", {owner, "processId"}});
  for (const Pick& pick : optional) {
    if (wanted.has(pick.as)) needed.push_back(pick);
  }
  const auto send = [&](Batch& batch) {
    shift_times(batch);
    split_owners(batch, schema.find("threadId") != nullptr);
    patch(batch);
    std::erase_if(batch.columns,
                  [&](const BatchColumn& column) { return !schema.find(column.info.name); });
    for (BatchColumn& column : batch.columns) column.nulls.clear();
    writer.send(batch);
  };
  tables.scan(table, needed, send, writer.source(), schema.name);
}

}  // namespace kernlane::nsys
