#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/output.h"
#include "model/batch.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kernlane::nvprof {

// A new profile, built under TMPDIR in one transaction. SQLite cannot write to a stream.
class ProfileFile {
 public:
  // With `keeps_row_ids`, rows keep their `_id_` for as long as those ascend.
  ProfileFile(int version, bool keeps_row_ids);

  // Takes an activity table, or one named kUnknownTablePrefix and more. Columns that the batch
  // lacks are blank, and those that the Version lacks are added after its own.
  void insert(const Batch& batch);
  void insert_string(int64_t id, std::string_view text);
  // Adds the indexes, and copies the file to the output.
  void finish(Output& output);

 private:
  struct Release {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Release>;

  struct Table {
    std::string name;  // Quoted.
    std::vector<ColumnInfo> columns;
    // One for each of the Version's own columns, which come first: what its blobs are padded to.
    std::vector<std::string> blanks;
    int64_t last_row_id = 0;
    // A statement for many rows is several times as fast.
    Statement one_row;
    Statement many_rows;
    size_t many = 0;
  };

  Table& table_for(const Batch& batch);
  void add_columns(Table& table, const Batch& batch);
  void prepare_inserts(Table& table);
  std::vector<const BatchColumn*> match_columns(const Table& table, const Batch& batch) const;
  void bind(sqlite3_stmt* statement, int place, const Table& table, size_t index,
            const BatchColumn* column, size_t row) const;
  size_t insert_rows(const Table& table, std::span<const BatchColumn* const> columns, size_t row,
                     size_t end, size_t step) const;

  Statement prepare(const std::string& sql) const;
  void execute(const std::string& sql) const;
  void run(sqlite3_stmt* statement) const;
  void check(int status) const;

  int version_;
  bool keeps_row_ids_;
  TemporaryFolder folder_;
  std::string path_;
  std::unique_ptr<sqlite3, Release> connection_;
  Statement string_insert_;
  std::map<std::string, Table> tables_;
  std::vector<std::string> indexes_;
};

}  // namespace kernlane::nvprof
