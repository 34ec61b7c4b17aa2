#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "support.h"

namespace library_test {
namespace {

using namespace kernlane;
using namespace kernlane::records;
using namespace std::chrono_literals;
namespace fs = std::filesystem;
using Access = Database::Access;
using Profile = InFolder;
using RealProfile = WithCorpus;

TEST_F(Profile, StringsAreInternedOnce) {
  Database database = Database::create(path, 12);
  const StringId id = database.intern("gemm");
  EXPECT_EQ(database.intern("gemm"), id);
  EXPECT_NE(database.intern(""), id);
  EXPECT_EQ(database.find_string(id), "gemm");
  EXPECT_EQ(database.find_string("Gemm"), std::nullopt);
  EXPECT_EQ(database.find_string(StringId{99}), std::nullopt);
  EXPECT_EQ(rows_of(path, "SELECT * FROM StringTable"),
            (std::vector<std::string>{"0|-- null --", "1|gemm", "2|"}));
  EXPECT_EQ(database.version(), 12);
}

TEST_F(Profile, AScanIsARange) {
  Database database = Database::create(path);
  for (const int64_t time : {30, 10, 20, 40}) database.insert(Marker{.timestamp = time});
  std::vector<int64_t> times;
  for (const int64_t time :
       database.between<Marker>(10, 30) | std::views::transform(&Marker::timestamp))
    times.push_back(time);
  EXPECT_EQ(times, (std::vector<int64_t>{10, 20, 30}));
  EXPECT_EQ(std::ranges::count_if(database.scan<Marker>(),
                                  [](const Marker& one) { return one.timestamp > 15; }),
            3);
}

TEST_F(Profile, ABulkInsertIsAllOrNone) {
  Database database = Database::create(path);
  std::vector<StringTable> strings = {{.value = "a"}, {.value = "b"}, {.value = "a"}};
  EXPECT_TRUE(has(error_of([&] { database.insert_all(strings); }), "StringTable.value"));
  EXPECT_EQ(database.count<StringTable>(), 1);
  strings.pop_back();
  database.insert_all(strings);
  EXPECT_EQ(database.find_string(StringId{strings[1]._id_}), "b");
}

TEST_F(Profile, TransactionsNest) {
  Database database = Database::create(path);
  Memset inner_record;
  {
    Transaction outer = database.transaction();
    Transaction inner = outer.transaction();
    inner.insert(inner_record);
    EXPECT_TRUE(has(error_of([&] { outer.commit(); }), "still open"));
    inner.commit();
    EXPECT_TRUE(has(error_of([&] { inner.count<Memset>(); }), "has ended"));
  }
  // Another record takes the id that was rolled back, and must not be mistaken for it.
  EXPECT_EQ(database.insert(Memset{.bytes = 1})._id_, inner_record._id_);
  EXPECT_FALSE(database.exists(inner_record));

  Transaction outer = database.transaction();
  outer.insert(Memset{.bytes = 2});
  outer.transaction().insert(Memset{.bytes = 3});
  outer.commit();
  EXPECT_EQ(rows_of(path, "SELECT bytes FROM CUPTI_ACTIVITY_KIND_MEMSET"),
            (std::vector<std::string>{"1", "2"}));
}

TEST_F(Profile, WhatWasReadInATransactionEndsWithIt) {
  Database database = Database::create(path);
  database.insert(Memset{.bytes = 1});
  Transaction undone = database.transaction();
  undone.insert(Memset{.bytes = 2});
  std::vector<Memset> read = undone.scan<Memset>().to_vector();
  Transaction inner = undone.transaction();
  undone.rollback();
  EXPECT_TRUE(has(error_of([&] { inner.insert(Memset{}); }), "rolled back"));
  database.insert(Memset{.bytes = 3});
  for (Memset& record : read) database.save(record);
  EXPECT_EQ(rows_of(path, "SELECT bytes FROM CUPTI_ACTIVITY_KIND_MEMSET"),
            (std::vector<std::string>{"1", "3", "2"}));
}

TEST_F(Profile, RecordsCanBeWrittenDuringAScan) {
  Transaction editing = Database::create(path).transaction();
  for (const int64_t time : {10, 900}) editing.insert(Marker{.timestamp = time});
  for (Marker& marker : editing.between<Marker>(0, 1000)) {
    marker.timestamp += 50;
    editing.update(marker);
  }
  for (const Marker& marker : editing.scan<Marker>() | std::views::take(9))
    editing.insert(unstored(marker));
  editing.commit();
  EXPECT_EQ(rows_of(path, "SELECT timestamp FROM CUPTI_ACTIVITY_KIND_MARKER ORDER BY _id_"),
            (std::vector<std::string>{"60", "950", "60", "950"}));
}

TEST_F(Profile, ARecordBelongsToItsDatabase) {
  Database database = Database::create(path);
  Database other = Database::create(folder / "other.nvvp");
  Memset record = database.insert(Memset{});
  other.insert(Memset{});
  EXPECT_TRUE(has(error_of([&] { other.update(record); }), "not stored here"));
  EXPECT_TRUE(has(error_of([&] { other.insert(record); }), "another database"));
  EXPECT_EQ(other.insert(unstored(record))._id_, 2);
  Memset twin = *database.find<Memset>(record._id_);
  database.erase(twin);
  EXPECT_TRUE(database.is_deleted(record));
}

TEST_F(Profile, TheHookHearsEachStatementWithItsArguments) {
  Database database = Database::create(path);
  database.insert(Metric{});
  std::vector<std::pair<std::string, std::vector<Value>>> heard;
  database.on_statement([&](std::string_view sql, std::span<const Value> arguments) {
    heard.emplace_back(sql, std::vector(arguments.begin(), arguments.end()));
  });
  database.transaction().insert(Metric{.id = 7, .value = {1, 2}, .correlationId = UINT32_MAX});
  ASSERT_EQ(heard.size(), 3);
  EXPECT_EQ(heard[0].first, "BEGIN IMMEDIATE");
  EXPECT_TRUE(has(heard[1].first, "INSERT INTO \"CUPTI_ACTIVITY_KIND_METRIC\""));
  EXPECT_EQ(heard[1].second,
            (std::vector<Value>{{}, int64_t{7}, Blob{1, 2}, int64_t{-1}, int64_t{0}}));
  EXPECT_EQ(heard[2].first, "ROLLBACK");
}

TEST_F(Profile, ErrorsNameTheTableAndColumn) {
  Database database = Database::create(path, 12);
  const std::string lost = error_of([&] { database.insert(Memset{.graphId = 3}); });
  EXPECT_TRUE(has(lost, "table MEMSET") && has(lost, "no column graphId")) << lost;
  EXPECT_FALSE(database.has_table<Jit>());
  EXPECT_TRUE(database.scan<Jit>().to_vector().empty());
  EXPECT_TRUE(has(error_of([&] { database.insert(Jit{}); }), "table JIT"));
  for (const char* json : {R"({"value": 4294967296})", R"({"value": -1})", R"({"value": "1"})"})
    EXPECT_TRUE(has(error_of([&] { from_json<Memset>(json); }), "table MEMSET, column value"))
        << json;
  EXPECT_TRUE(has(error_of([] { from_json<Metric>(R"({"value": "0g"})"); }), "column value"));
  EXPECT_TRUE(has(error_of([] { from_json<Metric>("[1]"); }), "not a JSON object"));
  EXPECT_TRUE(has(error_of([&] { database.insert(from_json<Memset>(R"({"byte": 4})")); }),
                  "no column byte"));
}

TEST(Json, HasTheColumnsOwnNames) {
  EXPECT_EQ(to_json(Metric{._id_ = 2, .id = UINT32_MAX, .value = {0, 0xab}, .correlationId = 5}),
            R"({"_id_": 2, "id": 4294967295, "value": "00ab", "correlationId": 5, "flags": 0})");
}

TEST_F(Profile, OpeningFailsClearly) {
  EXPECT_TRUE(has(error_of([&] { Database::open(path, Access::kReadWrite); }), "No such file"));
  Database::create(path);
  EXPECT_TRUE(has(error_of([&] { Database::create(path); }), "File exists"));
  EXPECT_TRUE(has(error_of([&] { Database::open(path).intern("x"); }), "read-only"));
  std::ofstream(folder / "text") << std::string(4096, 'x');
  EXPECT_TRUE(has(error_of([&] { Database::open(folder / "text"); }), "not an SQLite database"));
  std::ofstream(folder / "empty").flush();
  EXPECT_TRUE(has(error_of([&] { Database::open(folder / "empty"); }), "not an nvprof profile"));
}

// Returns the wait status of a child that runs `work`, which gives its exit status.
int in_child(const std::function<int()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work());
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(Profile, AFileThatCannotBeWrittenSaysSo) {
  Database::create(path);
  fs::permissions(folder, fs::perms::all);
  fs::permissions(path, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  EXPECT_EQ(in_child([&] {
              constexpr uid_t kNobody = 65534;
              if (geteuid() == 0 && setuid(kNobody) != 0) return 2;
              return has(error_of([&] { Database::open(path, Access::kReadWrite); }), "read-only")
                         ? 0
                         : 1;
            }),
            0);
}

TEST_F(Profile, AFullDiskSaysSoAndLeavesTheLastCommittedState) {
  Database::create(path).insert(Memset{.bytes = 1});
  const rlim_t room = fs::file_size(path) + (1 << 20);
  const int status = in_child([&] {
    const rlimit limit{room, room};
    if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) != 0) return 2;
    Database database = Database::open(path, Access::kReadWrite);
    Module large{.cubin = Blob(size_t{16} << 20, 1)};
    if (!has(error_of([&] { database.insert(large); }), "room on its disk")) return 1;
    database.insert(Memset{.bytes = 2});
    return 0;
  });
  EXPECT_EQ(status, 0);
  const Database database = Database::open(path);
  EXPECT_EQ(database.count<Memset>(), 2);
  EXPECT_EQ(database.count<Module>(), 0);
}

TEST_F(Profile, ALockedDatabaseSaysSo) {
  Database first = Database::create(path);
  Database second = Database::open(path, Access::kReadWrite);
  second.set_lock_wait(1ms);
  Transaction holding = first.transaction();
  EXPECT_TRUE(has(error_of([&] { second.insert(Memset{}); }), "locked"));
  holding.commit();
  EXPECT_EQ(second.insert(Memset{})._id_, 1);
}

TEST_F(Profile, AKilledProcessLeavesTheLastCommittedState) {
  Database::create(path).insert(Memset{.bytes = 1});
  const auto size_before = fs::file_size(path);
  const int status = in_child([&] {
    Transaction doomed = Database::open(path, Access::kReadWrite).transaction();
    Memset first = *doomed.find<Memset>(1);
    first.bytes = 2;
    doomed.update(first);
    // More than SQLite's cache holds, so that the file itself is changed.
    doomed.insert(Module{.cubin = Blob(size_t{16} << 20, 1)});
    return raise(SIGKILL);
  });
  ASSERT_TRUE(WIFSIGNALED(status));
  ASSERT_GT(fs::file_size(path), size_before);
  for (const Access access : {Access::kReadOnly, Access::kReadWrite}) {
    EXPECT_TRUE(fs::exists(path.string() + "-journal"));
    const Database database = Database::open(path, access);
    EXPECT_EQ(database.find<Memset>(1)->bytes, 1);
    EXPECT_EQ(database.count<Module>(), 0);
  }
}

TEST(Blobs, AreTyped) {
  Marker marker;
  set_object(marker, {.kind = Object::Kind::kThread, .process = 1, .thread = 0x0200});
  EXPECT_EQ(marker.objectId, (Blob{1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(object_of(marker).thread, 0x0200);
  EXPECT_EQ(encode_metric(MetricKind::kPercent, uint64_t{2}), (Blob{0, 0, 0, 0, 0, 0, 0, 0x40}));
  EXPECT_EQ(decode_metric(MetricKind::kInt64, Blob(8, 0xff)), MetricValue(int64_t{-1}));
  EXPECT_EQ(
      readings_of({.environmentKind = 2, .data = to_blob(std::array<uint32_t, 5>{61})})[0].value,
      61);
  EXPECT_TRUE(has(error_of([] { encode_metric(MetricKind::kUint64, 0.5); }), "does not fit"));
  EXPECT_TRUE(has(error_of([] { blob_as<uint32_t>(Blob(5), 2); }), "5 bytes"));
  EXPECT_TRUE(has(error_of([] { metric_value(Metric{.id = 1}); }), "table METRIC, column value"));
}

TEST_F(RealProfile, AMetricHasItsKindsValue) {
  const Database database = Database::open(corpus / "nvprof/v11_metrics_k80.nvvp");
  size_t percentages = 0;
  for (Metric metric : database.scan<Metric>()) {
    const MetricInfo info = find_metric(metric.id).value();
    if (info.kind != MetricKind::kPercent) continue;
    const Blob before = metric.value;
    EXPECT_EQ(std::get<double>(metric_value(metric)), blob_as<double>(before));
    set_metric_value(metric, metric_value(metric));
    EXPECT_EQ(metric.value, before);
    percentages += has(info.name, "efficiency") ? 1U : 0U;
  }
  EXPECT_GT(percentages, 0);
}

}  // namespace
}  // namespace library_test
