#include "formats/nsys/tables.h"

#include <algorithm>
#include <array>
#include <optional>

namespace kernlane::nsys {
namespace {

using sqlite::TableEntry;
using sqlite::TableReader;

std::optional<size_t> position_of(const TableReader& reader, std::string_view column) {
  const std::vector<std::string>& names = reader.column_names();
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return sqlite::same_name(name, column); });
  if (found == names.end()) return std::nullopt;
  return static_cast<size_t>(found - names.begin());
}

bool holds_events(const sqlite::Database& database, const TableEntry& table) {
  // Names in lower case are those of lists, and of what `nsys stats` once left in the file.
  const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (table.name.starts_with("ENUM_") || std::ranges::any_of(table.name, is_lower)) return false;
  static constexpr std::array<std::string_view, 3> kTimes = {"start", "timestamp", "startedAt"};
  const TableReader reader(database, table);
  const auto is_there = [&](std::string_view time) {
    return position_of(reader, time).has_value();
  };
  return std::ranges::any_of(kTimes, is_there) && reader.has_rows();
}

}  // namespace

Record::Record(const Batch& batch) {
  for (const BatchColumn& data : batch.columns) {
    if (data.nulls.size() == batch.rows) continue;
    std::vector<bool> is_null(data.nulls.empty() ? 0 : batch.rows);
    for (const uint32_t row : data.nulls) is_null[row] = true;
    columns_.push_back({data.info.name, &data, std::move(is_null)});
  }
}

bool Tables::has(std::string_view table, std::string_view column) const {
  const TableEntry* entry = database_.find_table(table);
  return entry != nullptr && position_of(TableReader(database_, *entry), column).has_value();
}

std::vector<std::string_view> Tables::starting_with(std::string_view prefix) const {
  std::vector<std::string_view> names;
  for (const TableEntry& table : database_.tables()) {
    if (table.name.starts_with(prefix)) names.emplace_back(table.name);
  }
  return names;
}

void Tables::scan(std::string_view table, const Picks& picks,
                  const std::function<void(Batch&)>& visit, SourceId source,
                  std::string_view label) {
  const TableEntry* entry = database_.find_table(table);
  if (entry == nullptr) return;
  const TableReader reader(database_, *entry);
  std::vector<TableReader::Choice> choices;
  for (const Pick& pick : picks) {
    if (const auto position = position_of(reader, pick.from))
      choices.push_back({*position, {std::string(pick.as), pick.storage}});
  }
  repaired_values_ += reader.read(source, label, choices, visit).repaired_values;
}

void Tables::for_each(std::string_view table, const Picks& picks,
                      const std::function<void(const Record&)>& visit) {
  scan(table, picks, [&](const Batch& batch) {
    Record record(batch);
    for (size_t row = 0; row < batch.rows; ++row) {
      record.move_to(row);
      visit(record);
    }
  });
}

void Tables::claim(std::string_view table, std::initializer_list<std::string_view> vital) {
  const TableEntry* entry = database_.find_table(table);
  if (entry == nullptr) return;
  claimed_.insert(entry);
  const TableReader reader(database_, *entry);
  const int64_t missing = std::ranges::count_if(
      vital, [&](std::string_view column) { return !position_of(reader, column); });
  if (missing != 0 && reader.has_rows()) missing_columns_ += missing;
}

std::vector<std::string_view> Tables::unclaimed() const {
  std::vector<std::string_view> names;
  for (const TableEntry& table : database_.tables()) {
    if (!claimed_.contains(&table) && holds_events(database_, table))
      names.emplace_back(table.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace kernlane::nsys
