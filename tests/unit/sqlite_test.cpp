// Holds the page decoder equal to SQLite itself.

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <array>
#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/temporary.h"
#include "formats/sqlite/table_reader.h"
#include "support.h"

namespace kernlane::sqlite {
namespace {

using test::Random;
using Route = TableReader::Route;

void execute(const std::string& path, const std::string& sql) {
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  const std::string unsynced = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;" + sql;
  EXPECT_EQ(sqlite3_exec(connection, unsynced.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
      << sqlite3_errmsg(connection);
  sqlite3_close(connection);
}

std::string blob_literal(Random& random, size_t length) {
  std::string literal = "x'";
  for (size_t digit = 0; digit < 2 * length; ++digit)
    literal += "0123456789abcdef"[random.below(16)];
  return literal + "'";
}

std::string random_value(Random& random, bool is_blob, bool with_oddities) {
  if (random.one_in(30)) return "NULL";
  if (with_oddities && random.one_in(400)) {
    return std::array<std::string, 4>{"1.5", "'words'", blob_literal(random, 5000),
                                      "7"}[random.below(4)];
  }
  if (is_blob) return blob_literal(random, random.below(4) * random.below(30));
  return std::to_string(random.one_in(2) ? static_cast<int64_t>(random.below(3))
                                         : random.integer());
}

// A table t whose columns named b… hold bytes, with keys far apart and holes where rows were
// deleted.
std::string random_table(Random& random, size_t rows, bool with_oddities) {
  std::string sql =
      "PRAGMA page_size = " + std::to_string(512 << random.below(with_oddities ? 8 : 2)) + ";";
  if (random.one_in(4)) sql += "PRAGMA auto_vacuum = FULL;";
  if (with_oddities && random.one_in(10)) sql += "PRAGMA encoding = 'UTF-16le';";
  std::vector<bool> blobs(1 + random.below(with_oddities ? 40 : 6));
  sql += "CREATE TABLE t(k INTEGER PRIMARY KEY";
  for (size_t column = 0; column < blobs.size(); ++column) {
    blobs[column] = column < 3 && random.one_in(3);
    sql += (blobs[column] ? ", b" : ", i") + std::to_string(column);
  }
  sql += with_oddities && random.one_in(10) ? ") WITHOUT ROWID;" : ");";
  sql += "CREATE INDEX by_key ON t(k DESC); BEGIN;";
  for (size_t row = 0; row < rows; ++row) {
    sql += "INSERT OR IGNORE INTO t VALUES(" + std::to_string(random.integer());
    for (const bool is_blob : blobs) sql += "," + random_value(random, is_blob, with_oddities);
    sql += ");";
  }
  sql += "DELETE FROM t WHERE k % 7 = 3; COMMIT;";
  if (with_oddities && random.one_in(6)) sql += "ALTER TABLE t ADD COLUMN late DEFAULT 5;";
  return sql;
}

struct Result {
  std::vector<std::string> rows;
  TableReader::Tally tally;
};

// Reads the columns whose bit is set in `mask`.
Result read(const std::string& path, uint64_t mask, Route route) {
  const Database database(InputFile::open(path));
  const TableReader reader(database, *database.find_table("t"));
  std::vector<TableReader::Choice> choices;
  for (size_t position = 0; position < reader.column_names().size(); ++position) {
    const std::string& name = reader.column_names()[position];
    if (((mask >> position) & 1U) != 0)
      choices.push_back({position, {name, name[0] == 'b' ? Storage::kBlob : Storage::kInteger}});
  }
  test::Collector collector;
  const auto tally = reader.read(
      SourceId::at(0), "t", choices, [&](const Batch& batch) { collector.consume(batch); }, route);
  return {collector.rows, tally};
}

class SqlitePages : public testing::Test {
 protected:
  void make(const std::string& sql) const {
    std::filesystem::remove(path_);
    execute(path_, sql);
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.file("db");
};

TEST_F(SqlitePages, OrdinaryTablesNeverNeedTheLibrary) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    make(random_table(random, random.below(3000), false));
    const Result direct = read(path_, UINT64_MAX, Route::kFastest);
    EXPECT_EQ(direct.tally.library_rows, 0) << seed;
    ASSERT_EQ(direct.rows, read(path_, UINT64_MAX, Route::kLibraryOnly).rows) << seed;
  }
}

TEST_F(SqlitePages, UnusualTablesEqualTheLibrary) {
  int64_t library_rows = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    make(random_table(random, random.below(800), true));
    const auto mask = static_cast<uint64_t>(random.integer());
    const Result direct = read(path_, mask, Route::kFastest);
    const Result library = read(path_, mask, Route::kLibraryOnly);
    ASSERT_EQ(direct.rows, library.rows) << seed;
    EXPECT_EQ(direct.tally.repaired_values, library.tally.repaired_values) << seed;
    library_rows += direct.tally.library_rows;
  }
  EXPECT_GT(library_rows, 0);
}

TEST_F(SqlitePages, OneOddRowSendsOnlyItsStretchToTheLibrary) {
  constexpr int64_t kRows = 150'000;
  make(
      "CREATE TABLE t(k INTEGER PRIMARY KEY, i0, i1);"
      "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 150000) "
      "INSERT INTO t SELECT k, k * k * k, -k FROM n; UPDATE t SET i1 = 2.5 WHERE k = 70000;");
  const Result direct = read(path_, UINT64_MAX, Route::kFastest);
  ASSERT_EQ(std::ssize(direct.rows), kRows);
  EXPECT_EQ(direct.rows[69'999], "t@0 k:0=70000 i0:0=343000000000000 i1:0=2");
  EXPECT_EQ(direct.tally.repaired_values, 1);
  EXPECT_GT(direct.tally.library_rows, 0);
  EXPECT_LT(direct.tally.library_rows, kRows / 2);
  EXPECT_EQ(direct.rows, read(path_, UINT64_MAX, Route::kLibraryOnly).rows);
}

TEST_F(SqlitePages, DamageGivesAnErrorOrWhatTheLibraryGives) {
  const auto try_to_read = [&](Route route) -> std::optional<std::vector<std::string>> {
    try {
      return read(path_, UINT64_MAX, route).rows;
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  Random random(1);
  make(random_table(random, 300, false));
  const std::string sound = test::read_file(path_);
  const size_t row_count = read(path_, 1, Route::kLibraryOnly).rows.size();
  int refused = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    // Half of the damage goes to page headers. The first kilobyte holds the schema.
    std::string damaged = sound;
    size_t at = 1024 + random.below(sound.size() - 1024);
    if (random.one_in(2)) at = (at / 512 * 512) + random.below(16);
    damaged[at] = static_cast<char>(random.below(256));
    test::write_file(path_, damaged);
    const auto direct = try_to_read(Route::kFastest);
    const auto library = try_to_read(Route::kLibraryOnly);
    if (!direct) {
      ++refused;
      continue;
    }
    ASSERT_EQ(direct->size(), row_count) << "rows went missing unnoticed, damage at " << at;
    if (library) {
      ASSERT_EQ(*direct, *library) << "damage at " << at;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace kernlane::sqlite
