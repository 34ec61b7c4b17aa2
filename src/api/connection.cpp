#include "api/connection.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <atomic>

#include "api/bound_table.h"
#include "api/failure.h"
#include "formats/sqlite/database.h"

namespace kernlane::v1::detail {

void Statement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Statement::Statement(Connection& connection, const std::string& sql, std::string subject)
    : connection_(connection), subject_(std::move(subject)) {
  sqlite3_stmt* prepared = nullptr;
  const int status =
      sqlite3_prepare_v2(connection.handle_.get(), sql.c_str(), -1, &prepared, nullptr);
  statement_.reset(prepared);
  if (status != SQLITE_OK) connection.fail_with(status, subject_);
}

template <class Make>
void Statement::remember(int place, const Make& make) {
  if (!connection_.hook) return;
  arguments_.resize(static_cast<size_t>(sqlite3_bind_parameter_count(statement_.get())));
  arguments_[static_cast<size_t>(place)] = make();
}

void Statement::bind(int place, int64_t value) {
  sqlite3_bind_int64(statement_.get(), place + 1, value);
  remember(place, [&] { return value; });
}

// A null pointer would bind NULL.
void Statement::bind_text(int place, std::string_view text) {
  const int status =
      sqlite3_bind_text64(statement_.get(), place + 1, text.empty() ? "" : text.data(), text.size(),
                          SQLITE_STATIC, SQLITE_UTF8);
  if (status != SQLITE_OK) connection_.fail_with(status, subject_);
  remember(place, [&] { return std::string(text); });
}

void Statement::bind_blob(int place, const Blob& blob) {
  const void* bytes = blob.empty() ? static_cast<const void*>("") : blob.data();
  const int status =
      sqlite3_bind_blob64(statement_.get(), place + 1, bytes, blob.size(), SQLITE_STATIC);
  if (status != SQLITE_OK) connection_.fail_with(status, subject_);
  remember(place, [&] { return blob; });
}

void Statement::bind(int place, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return bind(place, *integer);
  if (const auto* text = std::get_if<std::string>(&value)) return bind_text(place, *text);
  if (const auto* blob = std::get_if<Blob>(&value)) return bind_blob(place, *blob);
  if (const auto* real = std::get_if<double>(&value)) {
    sqlite3_bind_double(statement_.get(), place + 1, *real);
  } else {
    sqlite3_bind_null(statement_.get(), place + 1);
  }
  remember(place, [&] { return value; });
}

bool Statement::step() {
  if (!has_started_ && connection_.hook)
    connection_.hook(sqlite3_sql(statement_.get()), arguments_);
  has_started_ = true;
  const int status = sqlite3_step(statement_.get());
  if (status == SQLITE_ROW) return true;
  reset();
  if (status != SQLITE_DONE) connection_.fail_with(status, subject_);
  return false;
}

void Statement::reset() {
  sqlite3_reset(statement_.get());
  has_started_ = false;
}

int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::span<const uint8_t> Statement::bytes(int column) const {
  const void* first = sqlite3_column_type(statement_.get(), column) == SQLITE_TEXT
                          ? sqlite3_column_text(statement_.get(), column)
                          : sqlite3_column_blob(statement_.get(), column);
  return {static_cast<const uint8_t*>(first),
          static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Value Statement::value(int column) const {
  const int type = sqlite3_column_type(statement_.get(), column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return integer(column);
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement_.get(), column);
  const std::span<const uint8_t> content = bytes(column);
  if (type == SQLITE_TEXT) return std::string(content.begin(), content.end());
  return Blob(content.begin(), content.end());
}

void Connection::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

Connection::Connection(std::string path, Database::Access access) : path_(std::move(path)) {
  static std::atomic<uint64_t> connections{0};
  identity_ = ++connections;
  const bool writes = access == Database::Access::kReadWrite;
  // A relative name could be taken for ":memory:" or a URI.
  int status = connect(std::filesystem::absolute(path_),
                       writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
  if (!writes && (status & 0xff) == SQLITE_READONLY) {
    // A writer died, and its journal can be undone only in a copy.
    recovered_ =
        publicly([&] { return std::make_unique<sqlite::Database>(InputFile(path_, path_)); });
    status = connect(recovered_->file().path(), SQLITE_OPEN_READONLY);
  }
  if (status != SQLITE_OK) fail_with(status, "");
  if (writes && sqlite3_db_readonly(handle_.get(), "main") == 1) fail_with(SQLITE_READONLY, "");
}

Connection::~Connection() = default;

int Connection::connect(const std::string& path, int flags) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) return status;
  set_lock_wait(std::chrono::seconds(1));
  // A profile has no triggers or views, so those of a strange file need not run.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  return sqlite3_exec(handle, "SELECT count(*) FROM sqlite_master", nullptr, nullptr, nullptr);
}

void Connection::fail_with(int status, std::string_view subject) {
  const std::string message = sqlite3_errmsg(handle_.get());
  // Some failures end the transaction by themselves.
  if (!open_.empty() && sqlite3_get_autocommit(handle_.get()) != 0) forget_from(open_.front());
  const std::string place = subject.empty() ? path_ : fmt::format("{}: {}", path_, subject);
  switch (status & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      fail(place, "the database is locked by another connection",
           "Wait until that has finished, or raise set_lock_wait()");
    case SQLITE_READONLY:
      fail(
          place, "the database is read-only",
          "Open it with Access::kReadWrite, and check that the file and its folder can be written");
    case SQLITE_CANTOPEN:
      fail(place, "cannot open it: " + system_message(sqlite3_system_errno(handle_.get())),
           "Check the path");
    case SQLITE_NOTADB:
      fail(place, "this is not an SQLite database",
           "Give an nvprof profile, or make one with `kernlane convert -o FILE.nvvp`");
    case SQLITE_CONSTRAINT:
      fail(place, message, "Another record has that value already");
    default:
      fail(place, message, "Check the file, and the room on its disk");
  }
}

BoundTable& Connection::bound(const TableInfo& table) {
  std::unique_ptr<BoundTable>& entry = tables_[&table];
  if (!entry) entry = std::make_unique<BoundTable>(*this, table);
  return *entry;
}

void Connection::run(const std::string& sql) {
  for (Statement statement(*this, sql, ""); statement.step();) {
  }
}

int64_t Connection::last_row_id() const { return sqlite3_last_insert_rowid(handle_.get()); }

void Connection::set_lock_wait(std::chrono::milliseconds wait) {
  sqlite3_busy_timeout(handle_.get(),
                       static_cast<int>(std::clamp<int64_t>(wait.count(), 0, INT32_MAX)));
}

// A writer takes its lock at once: waiting for it later could deadlock, and so is not tried.
uint64_t Connection::begin() {
  const bool writes = sqlite3_db_readonly(handle_.get(), "main") == 0;
  const std::string outermost = writes ? "BEGIN IMMEDIATE" : "BEGIN";
  run(open_.empty() ? outermost : fmt::format("SAVEPOINT t{}", last_serial_ + 1));
  return open_.emplace_back(++last_serial_);
}

void Connection::commit(uint64_t serial) {
  if (open_.back() != serial)
    fail(path_, "a transaction inside this one is still open", "End that one first");
  run(open_.size() == 1 ? "COMMIT" : fmt::format("RELEASE t{}", serial));
  open_.pop_back();
}

void Connection::rollback(uint64_t serial) {
  if (!stands(serial)) return;
  if (serial == open_.front()) {
    run("ROLLBACK");
  } else {
    run(fmt::format("ROLLBACK TO t{}", serial));
    run(fmt::format("RELEASE t{}", serial));
  }
  forget_from(serial);
}

void Connection::forget_from(uint64_t serial) {
  std::erase_if(open_, [&](uint64_t inner) { return inner >= serial; });
  undone_.erase(undone_.lower_bound(serial), undone_.end());
  undone_[serial] = last_serial_;
}

bool Connection::stands(uint64_t serial) const {
  const auto after = undone_.upper_bound(serial);
  return serial != 0 && (after == undone_.begin() || std::prev(after)->second < serial);
}

}  // namespace kernlane::v1::detail
