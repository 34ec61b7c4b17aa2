#include "sql/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <new>

#include "base/error.h"

namespace kernlane::sql {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

int authorize(void* /*data*/, int action, const char* first, const char* second,
              const char* /*database*/, const char* /*trigger*/) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_FUNCTION:
      return sqlite3_stricmp(second, "load_extension") == 0 ||
                     sqlite3_stricmp(second, "fts3_tokenizer") == 0
                 ? SQLITE_DENY
                 : SQLITE_OK;
    case SQLITE_UPDATE:
      // Up to 3.40, SQLite asks this when a virtual table declares its columns. It never lets a
      // statement do it.
      return sqlite3_stricmp(first, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
      return SQLITE_DENY;
  }
}

std::string place_of(const Statement& statement, size_t offset) {
  if (offset > statement.text.size()) return std::string(statement.origin);
  const std::string_view before = statement.text.substr(0, offset);
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return fmt::format(
      "{}, line {}, column {}", statement.origin, std::ranges::count(before, '\n') + 1,
      std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character) + 1);
}

// The first place where the text has `word` by itself.
size_t find_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  size_t at = text.find(word);
  while (at != kNowhere && (is_letter(at - 1) || is_letter(at + word.size())))
    at = text.find(word, at + 1);
  return at;
}

size_t offset_of_failure([[maybe_unused]] sqlite3* connection, std::string_view text,
                         std::string_view cause) {
#if SQLITE_VERSION_NUMBER >= 3038000
  if (const int offset = sqlite3_error_offset(connection); offset >= 0)
    return static_cast<size_t>(offset);
#endif
  if (cause == "incomplete input") return text.find_last_not_of(" \t\r\n") + 1;
  const size_t colon = cause.find(": ");
  return cause.starts_with("no such ") && colon != kNowhere
             ? find_word(text, cause.substr(colon + 2))
             : kNowhere;
}

[[noreturn]] void refuse(const Statement& statement) {
  throw Error(statement.origin,
              "a query can only read: it cannot write, attach, load extensions or use pragmas",
              "Use SELECT, with WITH for steps, and -o to save the result");
}

}  // namespace

Connection::Connection() : handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) throw std::bad_alloc();
  std::array<const char*, 3> kept_modules = {"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(opened, kept_modules.data());
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_set_authorizer(opened, authorize, nullptr);
}

Prepared Connection::prepare(const Statement& statement) const {
  const std::string_view text = statement.text;
  if (text.size() > kLongestStatement)
    throw Error(statement.origin, "the SQL is longer than 16 MiB", "Check that this is the query");
  if (const size_t zero = text.find('\0'); zero != kNowhere)
    throw Error(place_of(statement, zero), "the SQL has a zero byte", "Save it as UTF-8 text");

  // SQLite passes over blanks, comments and bare semicolons, and gives no statement for them.
  Prepared query(nullptr, sqlite3_finalize);
  for (const char* rest = text.data(); rest != text.data() + text.size();) {
    const auto offset = static_cast<size_t>(rest - text.data());
    sqlite3_stmt* made = nullptr;
    const int status =
        sqlite3_prepare_v2(get(), rest, static_cast<int>(text.size() - offset), &made, &rest);
    Prepared next(made, sqlite3_finalize);
    if (query && (next || status != SQLITE_OK)) {
      throw Error(place_of(statement, text.find_first_not_of("; \t\r\n", offset)),
                  "there is a second statement", "Run one at a time, or combine them with WITH");
    }
    if (status != SQLITE_OK) fail(statement);
    if (next) query = std::move(next);
  }
  if (!query) {
    throw Error(statement.origin, "there is no SQL statement",
                "Give one, such as --sql 'SELECT count(*) FROM kernels'");
  }
  // The authorizer is not asked about VACUUM.
  if (sqlite3_stmt_readonly(query.get()) == 0 || sqlite3_column_count(query.get()) == 0)
    refuse(statement);
  if (sqlite3_bind_parameter_count(query.get()) != 0)
    throw Error(statement.origin, "the statement has a parameter", "Write its value in its place");
  return query;
}

void Connection::fail(const Statement& statement) const {
  const int status = sqlite3_errcode(get());
  const std::string_view cause = sqlite3_errmsg(get());
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status == SQLITE_INTERRUPT) throw Interrupted();
  // From a table, which has said it all.
  if (status == SQLITE_ABORT) throw std::runtime_error(std::string(cause));
  if (status == SQLITE_AUTH || cause.starts_with("not authorized") ||
      cause.ends_with("may not be modified"))
    refuse(statement);
  if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN) {
    throw Error(statement.origin, fmt::format("a large sort could not use the disk ({})", cause),
                "Set TMPDIR to a folder with room");
  }
  const bool is_unknown_name = cause.starts_with("no such table") ||
                               cause.starts_with("no such column") ||
                               cause.starts_with("cannot join using");
  throw Error(place_of(statement, offset_of_failure(get(), statement.text, cause)), cause,
              is_unknown_name ? "`kernlane query --schema` lists the tables and columns"
                              : "Correct the statement, which is in SQLite's dialect");
}

}  // namespace kernlane::sql
