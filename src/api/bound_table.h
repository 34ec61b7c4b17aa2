#pragma once

#include <optional>

#include "api/connection.h"

namespace kernlane::v1::detail {

// A record's struct matched with the columns that one file has. It serves every table.
class BoundTable {
 public:
  BoundTable(Connection& connection, const TableInfo& table);

  bool is_present() const { return !stored_.empty(); }
  std::string subject() const { return "table " + std::string(table_.name); }

  void write(Write how, void* record);
  Standing standing(const void* record);
  size_t count();

  // Null if the file lacks the table.
  std::unique_ptr<Statement> select(const Selection& selection);
  void read(const Statement& row, void* record) const;

 private:
  // A column of the file. The row's key is the first.
  struct Stored {
    std::string name;
    const ColumnInfo* member;  // Null if the struct lacks it.
    bool is_blob = false;
  };

  void insert(void* record, bool keeps_id);
  void note_insert(int64_t id, uint64_t serial);
  uint64_t serial_of(int64_t id) const;
  void update(void* record);
  void erase(void* record);
  void require_stored(const void* record, std::string_view verb);
  void bind_columns(Statement& statement, const void* record) const;
  void check_nothing_is_lost(const void* record) const;
  std::string column_list(std::string_view suffix = "") const;
  Statement& prepared(std::optional<Statement>& statement, const std::function<std::string()>& sql);
  [[noreturn]] void refuse(const void* record, std::string_view cause,
                           std::string_view remedy) const;

  Connection& connection_;
  const TableInfo& table_;
  std::string name_;  // Quoted.
  std::vector<Stored> stored_;
  std::vector<const ColumnInfo*> absent_;
  // The runs of ids that open transactions inserted, by their first. A rollback frees them for
  // other records, so those who read one must know that it may not last.
  struct Run {
    int64_t last;
    uint64_t serial;
  };
  std::map<int64_t, Run> inserted_;
  uint64_t last_serial_ = 0;
  std::optional<Statement> insert_;
  std::optional<Statement> update_;
  std::optional<Statement> erase_;
  std::optional<Statement> probe_;
};

}  // namespace kernlane::v1::detail
