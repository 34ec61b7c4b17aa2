#include "formats/nvprof/profile_file.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <bit>
#include <fstream>
#include <numeric>

#include "base/error.h"
#include "formats/nvprof/layout.h"
#include "formats/sqlite/database.h"

namespace kernlane::nvprof {
namespace {

using sqlite::quote_name;
using sqlite::same_name;

// The limit of SQLite before 3.32.
constexpr size_t kMostParameters = 999;

std::string definition_of(const ColumnInfo& column) {
  constexpr std::array<std::string_view, 4> kTypes = {"INT", "REAL", "TEXT", "BLOB"};
  return fmt::format("{} {}", quote_name(column.name), kTypes[static_cast<size_t>(column.storage)]);
}

// Also true of bytes that are all empty, since their values are offsets.
bool is_all_zero(const BatchColumn& column) {
  return column.values[0] == 0 && is_constant(column.values);
}

bool is_same_in_all_rows(const BatchColumn* column) {
  return column == nullptr ||
         (column->nulls.empty() &&
          (holds_bytes(column->info.storage) ? is_all_zero(*column) : is_constant(column->values)));
}

}  // namespace

void ProfileFile::Release::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void ProfileFile::Release::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

ProfileFile::ProfileFile(int version, bool keeps_row_ids)
    : version_(version),
      keeps_row_ids_(keeps_row_ids),
      path_(folder_.file("profile.nvvp")),
      indexes_(index_statements(version)) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path_.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  // A draft needs no journal. The file still says "rollback journal", which nvprof demands.
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -16384; BEGIN");
  for (const std::string& statement : table_statements(version)) execute(statement);
  string_insert_ = prepare("INSERT INTO StringTable VALUES(?, ?)");
}

void ProfileFile::insert_string(int64_t id, std::string_view text) {
  sqlite3_stmt* statement = string_insert_.get();
  check(sqlite3_bind_int64(statement, 1, id));
  check(sqlite3_bind_text64(statement, 2, text.empty() ? "" : text.data(), text.size(),
                            SQLITE_STATIC, SQLITE_UTF8));
  run(statement);
}

void ProfileFile::insert(const Batch& batch) {
  if (batch.rows == 0 || (batch.schema == nullptr && batch.columns.empty())) return;
  Table& table = table_for(batch);
  add_columns(table, batch);
  if (!table.one_row) prepare_inserts(table);
  const std::vector<const BatchColumn*> columns = match_columns(table, batch);
  const size_t done = insert_rows(table, columns, 0, batch.rows, table.many);
  insert_rows(table, columns, done, batch.rows, 1);
  table.last_row_id =
      std::max<int64_t>(table.last_row_id, sqlite3_last_insert_rowid(connection_.get()));
}

ProfileFile::Table& ProfileFile::table_for(const Batch& batch) {
  std::string key = batch.table;
  for (char& letter : key)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  const auto [entry, is_new] = tables_.try_emplace(key);
  Table& table = entry->second;
  if (!is_new) return table;
  if (batch.schema == nullptr) {
    table.name = quote_name(std::string_view(batch.table).substr(kUnknownTablePrefix.size()));
    table.columns.push_back(batch.columns.front().info);
    execute(fmt::format("CREATE TABLE {}({})", table.name, definition_of(table.columns.front())));
    return table;
  }
  table.name = quote_name(stored_name(batch.table));
  for (const FieldSchema& field : batch.schema->fields) {
    if (field.since > version_) continue;
    table.columns.push_back({std::string(field.name), storage_of(field.type)});
    table.blanks.push_back(field.type == FieldType::kBlob ? blank_blob(field.name, version_) : "");
  }
  if (batch.schema->since > version_) {  // As PCIE is in some profiles of Version 11.
    execute(table_statement(*batch.schema, version_));
    if (!batch.schema->index.empty()) indexes_.push_back(index_statement(*batch.schema, version_));
  }
  return table;
}

void ProfileFile::add_columns(Table& table, const Batch& batch) {
  for (const BatchColumn& column : batch.columns) {
    const auto is_it = [&](const ColumnInfo& known) {
      return same_name(known.name, column.info.name);
    };
    if (std::ranges::any_of(table.columns, is_it)) continue;
    // Readers of other formats fill in every declared column.
    if (batch.schema != nullptr && batch.schema->find(column.info.name) != nullptr &&
        is_all_zero(column))
      continue;
    execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", table.name, definition_of(column.info)));
    table.columns.push_back(column.info);
    table.one_row.reset();
  }
}

void ProfileFile::prepare_inserts(Table& table) {
  std::string row = "(?";
  for (size_t column = 1; column < table.columns.size(); ++column) row += ",?";
  row += ')';
  std::string sql = fmt::format("INSERT OR FAIL INTO {} VALUES {}", table.name, row);
  table.one_row = prepare(sql);
  table.many = std::clamp<size_t>(kMostParameters / table.columns.size(), 1, 64);
  for (size_t more = 1; more < table.many; ++more) sql.append(",").append(row);
  table.many_rows = prepare(sql);
}

// For each of the table's columns the batch's, or null.
std::vector<const BatchColumn*> ProfileFile::match_columns(const Table& table,
                                                           const Batch& batch) const {
  std::vector<const BatchColumn*> columns;
  for (const ColumnInfo& wanted : table.columns) {
    const auto found = std::ranges::find_if(batch.columns, [&](const BatchColumn& column) {
      return same_name(column.info.name, wanted.name);
    });
    const bool is_declared = columns.size() < table.blanks.size();
    const bool fits =
        found != batch.columns.end() && (!is_declared || found->info.storage == wanted.storage);
    columns.push_back(fits ? &*found : nullptr);
  }
  if (batch.schema == nullptr) return columns;
  const auto ids = batch.integers("_id_");
  const bool ascend = ids.front() > table.last_row_id &&
                      std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end();
  if (!keeps_row_ids_ || !ascend) columns.front() = nullptr;
  return columns;
}

// Inserts `step` rows at a time while so many are left, and returns the first that is not in.
size_t ProfileFile::insert_rows(const Table& table, std::span<const BatchColumn* const> columns,
                                size_t row, size_t end, size_t step) const {
  sqlite3_stmt* statement = (step == 1 ? table.one_row : table.many_rows).get();
  std::vector<size_t> changing(columns.size());
  std::iota(changing.begin(), changing.end(), size_t{0});
  for (bool is_first = true; row + step <= end; row += step, is_first = false) {
    for (size_t offset = 0; offset < step; ++offset) {
      for (const size_t index : changing) {
        bind(statement, static_cast<int>((offset * columns.size()) + index + 1), table, index,
             columns[index], row + offset);
      }
    }
    run(statement);
    // A value stays bound until it is replaced.
    if (is_first)
      std::erase_if(changing, [&](size_t index) { return is_same_in_all_rows(columns[index]); });
  }
  return row;
}

void ProfileFile::bind(sqlite3_stmt* statement, int place, const Table& table, size_t index,
                       const BatchColumn* column, size_t row) const {
  const bool is_declared = index < table.blanks.size();
  const bool is_missing =
      column == nullptr || (!is_declared && std::ranges::binary_search(column->nulls, row));
  if (is_missing && (!is_declared || index == 0)) return check(sqlite3_bind_null(statement, place));
  const Storage storage = is_missing ? table.columns[index].storage : column->info.storage;
  if (storage == Storage::kInteger)
    return check(sqlite3_bind_int64(statement, place, is_missing ? 0 : column->values[row]));
  const int64_t bits = is_missing ? 0 : column->values[row];
  if (storage == Storage::kReal)
    return check(sqlite3_bind_double(statement, place, std::bit_cast<double>(bits)));

  const std::string_view bytes = is_missing ? "" : column->bytes_at(row);
  if (storage == Storage::kText) {
    check(sqlite3_bind_text64(statement, place, bytes.data(), bytes.size(), SQLITE_STATIC,
                              SQLITE_UTF8));
  } else if (is_declared && bytes.size() < table.blanks[index].size()) {
    const std::string padded = std::string(bytes).append(table.blanks[index], bytes.size());
    check(sqlite3_bind_blob64(statement, place, padded.data(), padded.size(), SQLITE_TRANSIENT));
  } else {
    check(sqlite3_bind_blob64(statement, place, bytes.data(), bytes.size(), SQLITE_STATIC));
  }
}

void ProfileFile::finish(Output& output) {
  for (const std::string& statement : indexes_) execute(statement);
  execute("COMMIT");
  std::ifstream file(path_, std::ios::binary);
  std::string piece(size_t{1} << 20, '\0');
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    output.write({piece.data(), static_cast<size_t>(file.gcount())});
  if (file.bad() || !file.eof()) check(SQLITE_IOERR);
}

ProfileFile::Statement ProfileFile::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  return Statement(statement);
}

void ProfileFile::execute(const std::string& sql) const {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void ProfileFile::run(sqlite3_stmt* statement) const {
  sqlite3_step(statement);
  check(sqlite3_reset(statement));  // It repeats the step's failure.
}

void ProfileFile::check(int status) const {
  if (status == SQLITE_OK) return;
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN) {
    throw Error(path_, fmt::format("cannot build the profile: {}", sqlite3_errstr(status)),
                "Free some space, or set TMPDIR to a folder with more");
  }
  throw Error(path_, fmt::format("cannot build the profile: {}", sqlite3_errmsg(connection_.get())),
              "Convert to .klt, which holds any record");
}

}  // namespace kernlane::nvprof
