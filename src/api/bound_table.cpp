#include "api/bound_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/failure.h"
#include "api/members.h"
#include "formats/nvprof/layout.h"
#include "formats/sqlite/database.h"

namespace kernlane::v1::detail {
namespace {

using sqlite::quote_name;
using sqlite::same_name;

int64_t id_of(const TableInfo& table, const void* record) {
  return member<int64_t>(record, table.columns.front().offset);
}

uint64_t bit_of(const TableInfo& table, const ColumnInfo& column) {
  const auto place = &column - table.columns.data();
  return place < 64 ? uint64_t{1} << place : 0;
}

bool is_blank(const ColumnInfo& column, const void* record) {
  if (column.type == ColumnType::kText) return member<std::string>(record, column.offset).empty();
  if (column.type != ColumnType::kBlob) return stored_integer(column, record) == 0;
  return std::ranges::all_of(member<Blob>(record, column.offset),
                             [](uint8_t byte) { return byte == 0; });
}

}  // namespace

BoundTable::BoundTable(Connection& connection, const TableInfo& table)
    : connection_(connection), table_(table), name_(quote_name(nvprof::stored_name(table.name))) {
  const ColumnInfo& key = table.columns.front();
  for (Statement columns(connection, fmt::format("PRAGMA table_info({})", name_), subject());
       columns.step();) {
    // Version has no _id_, but every table has a rowid.
    if (stored_.empty()) stored_.push_back({"rowid", &key});
    const auto name = std::get<std::string>(columns.value(1));
    const auto found = std::ranges::find_if(
        table.columns, [&](const ColumnInfo& column) { return same_name(column.name, name); });
    if (found == table.columns.begin()) continue;
    stored_.push_back({name, found != table.columns.end() ? &*found : nullptr,
                       columns.value(2) == Value("BLOB")});
  }
  for (const ColumnInfo& column : table.columns) {
    if (std::ranges::find(stored_, &column, &Stored::member) == stored_.end())
      absent_.push_back(&column);
  }
}

std::string BoundTable::column_list(std::string_view suffix) const {
  std::string list = "rowid" + std::string(suffix);
  for (const Stored& column : std::span(stored_).subspan(1))
    list.append(", ").append(quote_name(column.name)).append(suffix);
  return list;
}

Statement& BoundTable::prepared(std::optional<Statement>& statement,
                                const std::function<std::string()>& sql) {
  if (!statement) statement.emplace(connection_, sql(), subject());
  return *statement;
}

void BoundTable::refuse(const void* record, std::string_view cause, std::string_view remedy) const {
  fail(fmt::format("{}: {}, _id_ {}", connection_.path(), subject(), id_of(table_, record)), cause,
       remedy);
}

Standing BoundTable::standing(const void* record) {
  const auto& state = member<RecordState>(record, table_.state_offset);
  if (state.database != connection_.identity() || !connection_.stands(state.stored))
    return Standing::kUnstored;
  if (connection_.stands(state.deleted)) return Standing::kDeleted;
  // Another copy of the record, or another program, may have deleted its row.
  Statement& probe =
      prepared(probe_, [&] { return fmt::format("SELECT 1 FROM {} WHERE rowid = ?", name_); });
  probe.bind(0, id_of(table_, record));
  const bool is_there = probe.step();
  probe.reset();
  return is_there ? Standing::kStored : Standing::kDeleted;
}

void BoundTable::write(Write how, void* record) {
  if (!is_present()) {
    fail(fmt::format("{}: {}", connection_.path(), subject()), "this profile has no such table",
         "Copy its records into a profile of a later Version");
  }
  const auto& state = member<RecordState>(record, table_.state_offset);
  const bool is_foreign = state.database != 0 && state.database != connection_.identity();
  if (how == Write::kSave)
    how = standing(record) == Standing::kUnstored ? Write::kInsert : Write::kUpdate;
  if (how == Write::kInsert && (is_foreign || standing(record) == Standing::kStored)) {
    refuse(record,
           is_foreign ? "cannot insert a record that is stored in another database"
                      : "cannot insert a record that is stored already",
           "Use update() or copy(), or insert unstored(record)");
  }
  if (how == Write::kErase) return erase(record);
  check_nothing_is_lost(record);
  how == Write::kUpdate ? update(record) : insert(record, how == Write::kCopy);
}

void BoundTable::check_nothing_is_lost(const void* record) const {
  const auto lacks = [&](std::string_view column) {
    refuse(record, fmt::format("this profile has no column {}", column),
           "Leave it blank, or use a profile of another Version");
  };
  for (const ColumnInfo* column : absent_) {
    if (!is_blank(*column, record)) lacks(column->name);
  }
  for (const auto& [name, value] : member<RecordState>(record, table_.state_offset).other_columns) {
    if (value != Value(int64_t{0}) &&
        std::ranges::find(stored_, name, &Stored::name) == stored_.end())
      lacks(name);
  }
}

void BoundTable::bind_columns(Statement& statement, const void* record) const {
  static const Blob no_bytes;
  const auto& state = member<RecordState>(record, table_.state_offset);
  const auto& others = state.other_columns;
  for (int place = 0; const Stored& column : stored_) {
    if (column.member == nullptr) {
      const auto other =
          std::ranges::find(others, column.name, &std::pair<std::string, Value>::first);
      if (other != others.end()) {
        statement.bind(place, other->second);
      } else {
        column.is_blob ? statement.bind_blob(place, no_bytes) : statement.bind(place, int64_t{0});
      }
    } else if (!holds_bytes(column.member->type)) {
      const int64_t value = stored_integer(*column.member, record);
      statement.bind(place, (state.unextended & bit_of(table_, *column.member)) != 0
                                ? int64_t{static_cast<uint32_t>(value)}
                                : value);
    } else if (column.member->type == ColumnType::kBlob) {
      statement.bind_blob(place, member<Blob>(record, column.member->offset));
    } else {
      statement.bind_text(place, member<std::string>(record, column.member->offset));
    }
    ++place;
  }
}

void BoundTable::insert(void* record, bool keeps_id) {
  Statement& statement = prepared(insert_, [&] {
    std::string marks = "?";
    for (size_t column = 1; column < stored_.size(); ++column) marks += ", ?";
    return fmt::format("INSERT INTO {}({}) VALUES({})", name_, column_list(), marks);
  });
  bind_columns(statement, record);
  if (!keeps_id) statement.bind(0, Value());
  statement.step();
  set_integer(table_.columns.front(), record, connection_.last_row_id());
  auto& state = member<RecordState>(record, table_.state_offset);
  state.database = connection_.identity();
  state.stored = connection_.serial_of_change();
  state.deleted = 0;
  note_insert(id_of(table_, record), state.stored);
}

void BoundTable::note_insert(int64_t id, uint64_t serial) {
  if (std::exchange(last_serial_, serial) != serial)
    std::erase_if(inserted_,
                  [&](const auto& run) { return !connection_.may_be_undone(run.second.serial); });
  if (serial == Connection::kLasting) return;
  Run* latest = inserted_.empty() ? nullptr : &inserted_.rbegin()->second;
  if (latest != nullptr && latest->serial == serial && id > latest->last &&
      id - 1 == latest->last) {
    latest->last = id;
  } else {
    inserted_[id] = {id, serial};
  }
}

uint64_t BoundTable::serial_of(int64_t id) const {
  const auto after = inserted_.upper_bound(id);
  if (after == inserted_.begin()) return Connection::kLasting;
  const Run& run = std::prev(after)->second;
  return id <= run.last && connection_.may_be_undone(run.serial) ? run.serial
                                                                 : Connection::kLasting;
}

void BoundTable::require_stored(const void* record, std::string_view verb) {
  const Standing found = standing(record);
  if (found == Standing::kStored) return;
  refuse(record,
         fmt::format("cannot {} a record that {}", verb,
                     found == Standing::kDeleted ? "has been deleted" : "is not stored here"),
         "Insert it first");
}

void BoundTable::update(void* record) {
  require_stored(record, "update");
  Statement& statement = prepared(update_, [&] {
    return fmt::format("UPDATE {} SET {} WHERE rowid = ?1", name_, column_list(" = ?"));
  });
  bind_columns(statement, record);
  statement.step();
}

void BoundTable::erase(void* record) {
  require_stored(record, "delete");
  Statement& statement =
      prepared(erase_, [&] { return fmt::format("DELETE FROM {} WHERE rowid = ?", name_); });
  statement.bind(0, id_of(table_, record));
  statement.step();
  member<RecordState>(record, table_.state_offset).deleted = connection_.serial_of_change();
}

size_t BoundTable::count() {
  if (!is_present()) return 0;
  Statement statement(connection_, "SELECT count(*) FROM " + name_, subject());
  return statement.step() ? static_cast<size_t>(statement.integer(0)) : 0;
}

std::unique_ptr<Statement> BoundTable::select(const Selection& selection) {
  const auto key = std::ranges::find_if(stored_, [&](const Stored& column) {
    return column.member != nullptr && column.member->name == selection.column;
  });
  if (!is_present() || (key == stored_.end() && !selection.column.empty())) return nullptr;
  // A caller may write as it reads. The bound keeps new rows out of a scan, and the + has SQLite
  // sort first, so that a row whose time was changed is not met again.
  const std::string all = fmt::format("SELECT {} FROM {}", column_list(), name_);
  if (key == stored_.end())
    return std::make_unique<Statement>(
        connection_,
        fmt::format("{} WHERE rowid <= (SELECT max(rowid) FROM {}) ORDER BY rowid", all, name_),
        subject());

  // nvprof stores a large unsigned id as a negative one, and other writers do not.
  const bool wraps = key->member->type == ColumnType::kU32;
  auto statement = std::make_unique<Statement>(
      connection_,
      wraps ? fmt::format("{} WHERE {} IN (?, ?) ORDER BY rowid", all, key->name)
            : fmt::format("{0} WHERE {1} BETWEEN ? AND ? ORDER BY +{1}, rowid", all, key->name),
      subject());
  statement->bind(0, selection.low);
  if (wraps) {
    statement->bind(1, int64_t{static_cast<int32_t>(std::get<int64_t>(selection.low))});
  } else {
    statement->bind(1, selection.high);
  }
  return statement;
}

void BoundTable::read(const Statement& row, void* record) const {
  auto& state = member<RecordState>(record, table_.state_offset);
  state = {{}, connection_.identity(), serial_of(row.integer(0)), 0, 0};
  for (int place = 0; const Stored& column : stored_) {
    if (column.member == nullptr) {
      state.other_columns.emplace_back(column.name, row.value(place));
    } else if (!holds_bytes(column.member->type)) {
      const int64_t value = row.integer(place);
      set_integer(*column.member, record, value);
      if (value > INT32_MAX && column.member->type == ColumnType::kU32)
        state.unextended |= bit_of(table_, *column.member);
    } else if (const auto bytes = row.bytes(place); column.member->type == ColumnType::kBlob) {
      member<Blob>(record, column.member->offset).assign(bytes.begin(), bytes.end());
    } else {
      member<std::string>(record, column.member->offset).assign(bytes.begin(), bytes.end());
    }
    ++place;
  }
  // A scan uses one struct for every row, and its caller may have changed or emptied it.
  for (const ColumnInfo* column : absent_) {
    if (column->type == ColumnType::kBlob)
      member<Blob>(record, column->offset).assign(usual_blob_size(column->name), 0);
    if (!holds_bytes(column->type)) set_integer(*column, record, 0);
  }
}

}  // namespace kernlane::v1::detail
