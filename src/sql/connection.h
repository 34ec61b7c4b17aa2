#pragma once

#include <sqlite3.h>

#include <memory>

#include "sql/engine.h"

namespace kernlane::sql {

using Prepared = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// An empty SQLite database that runs nothing but queries, and explains its failures.
class Connection {
 public:
  Connection();

  sqlite3* get() const { return handle_.get(); }

  // Throws Error unless the text is exactly one query.
  Prepared prepare(const Statement& statement) const;
  // Throws what suits the last failure.
  [[noreturn]] void fail(const Statement& statement) const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace kernlane::sql
