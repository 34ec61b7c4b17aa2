#include "support.h"

#include <sqlite3.h>

#include <cstdlib>
#include <memory>

namespace library_test {

namespace fs = std::filesystem;

void InFolder::SetUp() {
  std::string pattern = fs::temp_directory_path() / "kernlane-test-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder = pattern;
  path = folder / "run.nvvp";
}

void InFolder::TearDown() { fs::remove_all(folder); }

void WithCorpus::SetUp() {
  InFolder::SetUp();
  const char* shared = std::getenv("KERNLANE_SHARED");
  corpus = fs::path(shared != nullptr ? shared : "../shared") / "corpus";
  if (fs::is_directory(corpus)) return;
  ASSERT_EQ(std::getenv("CI"), nullptr) << "needs the corpus";
  GTEST_SKIP() << "needs the corpus: set KERNLANE_SHARED";
}

std::vector<std::string> rows_of(const fs::path& database, const std::string& sql) {
  sqlite3* opened = nullptr;
  sqlite3_open_v2(database.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection(opened, sqlite3_close_v2);
  sqlite3_stmt* prepared = nullptr;
  EXPECT_EQ(sqlite3_prepare_v2(opened, sql.c_str(), -1, &prepared, nullptr), SQLITE_OK) << sql;
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> query(prepared,
                                                                         sqlite3_finalize);
  std::vector<std::string> rows;
  while (sqlite3_step(prepared) == SQLITE_ROW) {
    std::string& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const bool is_blob = sqlite3_column_type(prepared, column) == SQLITE_BLOB;
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared, column));
      row.append(column == 0 ? "" : "|").append(is_blob ? "blob:" : "");
      if (bytes != nullptr)
        row.append(bytes, static_cast<size_t>(sqlite3_column_bytes(prepared, column)));
    }
  }
  return rows;
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const kernlane::Error& error) {
    return error.what();
  }
  return "";
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace library_test
