#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/bytes.h"
#include "formats/sqlite/database.h"
#include "model/activity.h"
#include "model/blobs.h"
#include "model/meta.h"
#include "model/names.h"
#include "model/rows.h"

namespace kernlane {
namespace {

using namespace std::string_view_literals;

TEST(Schema, DeclaresEveryActivityTable) {
  const auto count = [](bool added_later) {
    return std::ranges::count_if(declared_tables(), [&](const TableSchema* table) {
      return is_activity(*table) && table != &activity::StringTable::schema &&
             (table->since != 0) == added_later;
    });
  };
  EXPECT_EQ(count(false), 45);
  EXPECT_EQ(count(true), 9);
}

void expect_columns_as_declared(const sqlite::Database& database, const TableSchema& table,
                                int64_t version) {
  std::vector<std::string> declared;
  for (const FieldSchema& field : table.fields) {
    if (field.since <= version && table.since <= version) {
      declared.push_back(std::string(field.name) + (field.type == FieldType::kBlob ? " blob" : ""));
    }
  }
  std::vector<std::string> real;
  sqlite::Statement columns(
      database, "PRAGMA table_info(CUPTI_ACTIVITY_KIND_" + std::string(table.name) + ")");
  while (columns.next_row())
    real.push_back(std::string(columns.bytes(1)) + (columns.bytes(2) == "BLOB" ? " blob" : ""));
  EXPECT_EQ(declared, real) << table.name << " in " << database.file().name();
}

TEST(Schema, AgreesWithRealProfilesOfEachVersion) {
  const char* shared = std::getenv("KERNLANE_SHARED");
  const std::filesystem::path corpus =
      std::filesystem::path(shared != nullptr ? shared : "../shared") / "corpus/nvprof";
  if (!std::filesystem::is_directory(corpus)) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must have the corpus";
    GTEST_SKIP() << "needs the corpus: set KERNLANE_SHARED";
  }
  int checked = 0;
  for (const auto& entry : std::filesystem::directory_iterator(corpus)) {
    if (!entry.path().filename().string().starts_with("v")) continue;
    const sqlite::Database database(InputFile::open(entry.path()));
    sqlite::Statement version(database, "SELECT version FROM Version");
    if (!version.next_row() || version.integer(0) < 11) continue;
    for (const TableSchema* table : declared_tables()) {
      // Only some files of Version 11 have PCIE.
      const bool optional = table == &activity::Pcie::schema && version.integer(0) == 11;
      if (optional || !is_activity(*table) || table == &activity::StringTable::schema) continue;
      expect_columns_as_declared(database, *table, version.integer(0));
    }
    ++checked;
  }
  EXPECT_GE(checked, 7);
}

TEST(Rows, KeepExtremeValuesAndSignExtendAsNvprofDoes) {
  const Batch batch =
      batch_of(SourceId::at(0),
               activity::MarkerData{._id_ = INT64_MIN, .payload = "\0\xff"sv, .color = 0xffffff00});
  EXPECT_EQ(batch.integers("color")[0], -256);
  const activity::MarkerData row = Rows<activity::MarkerData>(batch)[0];
  EXPECT_EQ(row._id_, INT64_MIN);
  EXPECT_EQ(row.payload, "\0\xff"sv);
  EXPECT_EQ(row.color, 0xffffff00);
}

TEST(Names, CallsLoseTheirSuffixes) {
  EXPECT_EQ(api_call_name(ApiKind::kRuntime, 211), "cudaLaunchKernel");
  EXPECT_EQ(api_call_name(ApiKind::kDriver, 397), "cuMemcpyHtoD");  // cuMemcpyHtoD_v2_ptds
  EXPECT_EQ(api_call_name(ApiKind::kDriver, 99'999), "driver call 99999");
  EXPECT_EQ(without_api_suffixes("cudaMemAdvise_v2_ptsz_v12020"), "cudaMemAdvise");
  EXPECT_EQ(without_api_suffixes("my_value_v"), "my_value_v");
}

TEST(Names, LegacyCountersAndEnums) {
  EXPECT_EQ(metric_name(1002), "branch_efficiency");
  EXPECT_EQ(find_metric(1002).value_or(LegacyMetric{}).kind, ValueKind::kPercent);
  EXPECT_EQ(metric_name(5), "metric 5");
  EXPECT_EQ(event_name(0x4000001), "tex0_cache_sector_queries");
  EXPECT_EQ(device_attribute_name(true, 39), "max_threads_per_multiprocessor");
  EXPECT_EQ(device_attribute_name(false, 20), "nvswitch_present");
  EXPECT_EQ(enum_name(CuptiEnum::kStallReason, 12), "sleeping");
  EXPECT_EQ(enum_name(CuptiEnum::kCopyKind, 11), "kind 11");
  EXPECT_EQ(overhead_name(5 << 16), "Lazy function loading");
}

TEST(Blobs, UnusedBytesOfAnObjectIdAreIgnored) {
  const std::array<uint32_t, 3> words = {7, 8, 9};
  const ObjectId process = decode_object_id(1, bytes_of(words));
  EXPECT_EQ(std::tuple(process.process, process.thread, process.stream), std::tuple(7U, 0U, 0U));
  const ObjectId stream = decode_object_id(5, bytes_of(words));
  EXPECT_EQ(std::tuple(stream.process, stream.device, stream.context, stream.stream),
            std::tuple(0U, 7U, 8U, 9U));
  EXPECT_EQ(decode_object_id(2, "ab").thread, 0U);
}

TEST(Blobs, ValuesFollowTheirKind) {
  EXPECT_EQ(decode_value(ValueKind::kPercent, bytes_of(12.5)), Value{12.5});
  EXPECT_EQ(decode_value(ValueKind::kInt64, bytes_of(int64_t{-3})), Value{int64_t{-3}});
  EXPECT_EQ(decode_value(ValueKind::kThroughput, bytes_of(UINT64_MAX)), Value{UINT64_MAX});
  EXPECT_EQ(decode_value(ValueKind::kUtilizationLevel, bytes_of(uint64_t{0xdead00000005})),
            Value{uint64_t{5}});
  EXPECT_EQ(decode_cache_config("\x21").requested, 1U);
  EXPECT_EQ(decode_cache_config("\x21").executed, 2U);
  const std::array<uint64_t, 5> pool = {1, 0x1000, 64, 4096, 512};
  EXPECT_EQ(decode_memory_pool(bytes_of(pool)).size, 4096U);
  EXPECT_EQ(decode_memory_pool(bytes_of(pool)).utilized_size, 512U);
}

}  // namespace
}  // namespace kernlane
