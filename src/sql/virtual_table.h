#pragma once

#include <sqlite3.h>

#include <deque>
#include <optional>

#include "sql/plan.h"

namespace kernlane::sql {

// Serves one table to SQLite. It must outlive the connection, and not move.
class VirtualTable {
 public:
  VirtualTable(sqlite3* connection, const Table& served);
  VirtualTable(const VirtualTable&) = delete;
  VirtualTable& operator=(const VirtualTable&) = delete;
  ~VirtualTable() = default;

  // What a statement has asked of the table.
  struct Use {
    explicit Use(const Table& table) : finder(table) {}

    RowFinder finder;
    std::deque<Plan> plans;
    uint64_t column_bits = 0;  // The top bit stands for every later column too.

    bool reads(size_t column) const {
      return ((column_bits >> std::min<size_t>(column, 63)) & 1) != 0;
    }
  };

  const Table& table;
  // Set once a statement is planned with the table. Reset it after the statement, to free indexes.
  std::optional<Use> use;
};

}  // namespace kernlane::sql
