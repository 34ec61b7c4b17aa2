#include <algorithm>
#include <cstring>
#include <limits>

#include "support.h"

namespace library_test {
namespace {

using namespace kernlane;
namespace fs = std::filesystem;

template <class T>
T& member(void* record, const ColumnInfo& column) {
  return *reinterpret_cast<T*>(static_cast<char*>(record) + column.offset);
}

// Gives every column the highest or the lowest value of its type. Returns the row as nvprof would
// store it, without its key.
std::string fill(const TableInfo& table, void* record, bool highest) {
  std::string row;
  const auto set = [&]<class T>(const ColumnInfo& column, T /*type*/) {
    const T value = highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
    std::memcpy(&member<char>(record, column), &value, sizeof value);
    row += "|" + std::to_string(static_cast<std::make_signed_t<T>>(value));
  };
  const std::string bytes =
      highest ? std::string("\0'\"\\ \xc3\xa9", 7) + std::string(70'000, 'x') : "";
  for (const ColumnInfo& column : table.columns.subspan(1)) {
    if (column.type == ColumnType::kU32) {
      set(column, uint32_t{});
    } else if (column.type == ColumnType::kI32) {
      set(column, int32_t{});
    } else if (column.type == ColumnType::kU64) {
      set(column, uint64_t{});
    } else if (column.type == ColumnType::kBlob) {
      member<Blob>(record, column).assign(bytes.begin(), bytes.end());
      row += "|blob:" + bytes;
    } else if (column.type == ColumnType::kText) {
      member<std::string>(record, column) = bytes;
      row += "|" + bytes;
    } else {
      set(column, int64_t{});
    }
  }
  return row;
}

std::string name_in_file(const TableInfo& table) {
  const bool is_bare = table.name == "StringTable" || table.name == "Version";
  return (is_bare ? "" : "CUPTI_ACTIVITY_KIND_") + std::string(table.name);
}

std::string stored_row(const fs::path& path, const TableInfo& table, int64_t id) {
  const std::string key = table.name == "Version" ? "rowid, " : "";
  const auto rows = rows_of(path, "SELECT " + key + "* FROM " + name_in_file(table) +
                                      " WHERE rowid = " + std::to_string(id));
  return rows.empty() ? "none" : rows[0].substr(rows[0].find('|'));
}

// Apart from the templates, which are compiled for each table.
void check(bool holds, const char* what) { EXPECT_TRUE(holds) << what; }
#define CHECK(condition) check(condition, #condition)

void check_refused(const TableInfo& table, std::string_view cause,
                   const std::function<void()>& call) {
  const std::string error = error_of(call);
  EXPECT_TRUE(has(error, cause) && has(error, table.name)) << cause << ": " << error;
}

template <Record T>
std::vector<T> find_by_index(const Records& records, const T& like) {
  if constexpr (T::kIndex == "correlationId") {
    return records.find_by_correlation<T>(like.correlationId);
  } else if constexpr (T::kIndex == "timestamp") {
    return records.find_by_timestamp<T>(like.timestamp);
  } else if constexpr (T::kIndex == "start") {
    return records.find_by_start<T>(like.start);
  } else {
    return {*records.find<T>(like._id_)};
  }
}

template <Record T>
void exercise(Database& database, const fs::path& path) {
  const TableInfo& table = T::table();
  const size_t before = database.count<T>();
  T record;
  const std::string highest = fill(table, &record, true);
  CHECK(!database.exists(record) && !database.is_deleted(record));
  check_refused(table, "not stored", [&] { database.update(record); });

  database.insert(record);
  CHECK(record._id_ > 0 && database.exists(record));
  CHECK(stored_row(path, table, record._id_) == highest);
  CHECK(database.find<T>(record._id_) == record);
  CHECK(find_by_index(database, record) == std::vector{record});
  CHECK(from_json<T>(to_json(record)) == record);
  check_refused(table, "stored already", [&] { database.insert(record); });

  const std::string lowest = fill(table, &record, false);
  database.save(record);
  CHECK(stored_row(path, table, record._id_) == lowest);
  CHECK(find_by_index(database, record) == std::vector{record});
  CHECK(from_json<T>(to_json(record)) == record);

  std::vector<T> more(1);
  fill(table, more.data(), true);
  {
    Transaction undone = database.transaction();
    undone.insert_all(more);
    undone.erase(record);
    CHECK(undone.is_deleted(record) && undone.scan<T>().to_vector().back() == more[0]);
  }
  CHECK(database.exists(record) && !database.exists(more[0]) && database.count<T>() == before + 1);

  Transaction kept = database.transaction();
  kept.save(more[0]);
  kept.erase(record);
  kept.commit();
  CHECK(stored_row(path, table, more[0]._id_) == highest &&
        stored_row(path, table, record._id_) == "none");
  CHECK(database.is_deleted(record) && !database.find<T>(record._id_));
  check_refused(table, "has been deleted", [&] { database.update(record); });
}

using EveryTable = InFolder;

TEST_F(EveryTable, TakesEveryOperationWithExtremeValues) {
  Database database = Database::create(path);
  size_t tables = 0;
  for_each_table([&]<Record T>(const T& /*blank*/) {
    SCOPED_TRACE(T::table().name);
    exercise<T>(database, path);
    ++tables;
  });
  EXPECT_EQ(tables, 54 + 2);
}

std::vector<fs::path> profiles_in(const fs::path& corpus) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(corpus / "nvprof")) {
    const std::string name = entry.path().filename();
    const bool is_database =
        name.starts_with('v') || entry.path().parent_path().filename() == "synthetic";
    if (is_database && name.ends_with(".nvvp")) paths.push_back(entry.path());
  }
  return paths;
}

using Corpus = WithCorpus;

TEST_F(Corpus, EveryProfileWrittenAgainHasTheSameRows) {
  const std::vector<fs::path> profiles = profiles_in(corpus);
  EXPECT_GE(profiles.size(), 22);
  for (const fs::path& original : profiles) {
    SCOPED_TRACE(original);
    const Database from = Database::open(original);
    Transaction to = Database::create_like(path, from).transaction();
    for_each_table([&]<Record T>(const T& /*blank*/) {
      for (const T& record : from.scan<T>()) {
        if (record._id_ != 0 && !std::same_as<T, records::Version>) to.copy(record);
      }
    });
    to.commit();
    for (const std::string& table :
         rows_of(original,
                 "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"))
      EXPECT_TRUE(rows_of(path, "SELECT * FROM " + table) ==
                  rows_of(original, "SELECT * FROM " + table))
          << table;
    fs::remove(path);
  }
}

TEST_F(Corpus, ANewProfileHasTheLayoutOfARealOne) {
  const std::string layout =
      "SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c WHERE "
      "m.name != 'CUPTI_ACTIVITY_KIND_PCIE' "
      "UNION ALL SELECT m.name, c.name, 'index' FROM sqlite_master m, pragma_index_info(m.name) c";
  for (const fs::path& original : profiles_in(corpus)) {
    const int version = Database::open(original).version();
    if (version < 11 || !original.filename().string().starts_with('v')) continue;
    Database::create(path, version);
    const auto by_table = [&](const fs::path& file) {
      std::vector<std::string> rows = rows_of(file, layout);
      std::ranges::stable_sort(rows, {},
                               [](const std::string& row) { return row.substr(0, row.find('|')); });
      return rows;
    };
    EXPECT_EQ(by_table(path), by_table(original)) << original;
    fs::remove(path);
  }
}

}  // namespace
}  // namespace library_test
