// Times Database::insert_all beside a hand-written prepared statement. Exits with 1 on a miss.

#include <kernlane/database.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <iostream>

namespace {

using kernlane::Database;
using kernlane::records::Memcpy;
namespace fs = std::filesystem;

constexpr size_t kRows = 500'000;
constexpr size_t kRounds = 7;
constexpr double kTarget = 1.2;

std::vector<Memcpy> make_copies() {
  std::vector<Memcpy> copies(kRows);
  for (uint32_t number = 1; Memcpy & copy : copies) {
    const int64_t start = 1'700'000'000'000'000'000 + (int64_t{number} * 5000);
    copy = {.copyKind = 1,
            .srcKind = 1,
            .dstKind = 3,
            .bytes = uint64_t{number} * 64,
            .start = start,
            .end = start + 1200,
            .contextId = 1,
            .streamId = 7,
            .correlationId = number++};
  }
  return copies;
}

void by_hand(const fs::path& path, std::vector<Memcpy>& copies) {
  sqlite3* database = nullptr;
  sqlite3_open_v2(path.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  sqlite3_exec(database, "BEGIN", nullptr, nullptr, nullptr);
  sqlite3_stmt* insert = nullptr;
  sqlite3_prepare_v2(
      database,
      "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", -1,
      &insert, nullptr);
  for (Memcpy& c : copies) {
    int place = 0;
    const auto bind = [&](auto... values) {
      (sqlite3_bind_int64(insert, ++place, static_cast<int64_t>(values)), ...);
    };
    bind(c.copyKind, c.srcKind, c.dstKind, c.flags, c.bytes, c.start, c.end, c.deviceId,
         c.contextId, c.streamId, c.correlationId, c.runtimeCorrelationId, c.graphNodeId, c.graphId,
         c.channelID, c.channelType, c.copyCount);
    sqlite3_step(insert);
    sqlite3_reset(insert);
    c._id_ = sqlite3_last_insert_rowid(database);
  }
  sqlite3_finalize(insert);
  sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr);
  sqlite3_close(database);
}

void by_library(const fs::path& path, std::vector<Memcpy>& copies) {
  Database::open(path, Database::Access::kReadWrite).insert_all(copies);
}

// CPU seconds, since both wait for the same disk.
double time_of(void (*insert)(const fs::path&, std::vector<Memcpy>&), const fs::path& path) {
  fs::remove(path);
  Database::create(path);
  std::vector<Memcpy> copies = make_copies();
  const std::clock_t start = std::clock();
  insert(path, copies);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (Database::open(path).count<Memcpy>() != kRows) throw kernlane::Error("rows are missing");
  fs::remove(path);
  return seconds;
}

double median_of(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw kernlane::Error("usage: bulk-insert SCRATCH_FILE");
  std::vector<double> theirs;
  std::vector<double> ours;
  for (size_t round = 0; round < kRounds; ++round) {
    theirs.push_back(time_of(by_hand, argv[1]));
    ours.push_back(time_of(by_library, argv[1]));
  }
  const double ratio = median_of(ours) / median_of(theirs);
  std::printf(
      "| Case | By hand | `insert_all` | Ratio | Target |\n|---|---|---|---|---|\n"
      "| 500,000 copies | %.2f s | %.2f s | %.2fx as long | %.1fx: %s |\n",
      median_of(theirs), median_of(ours), ratio, kTarget, ratio <= kTarget ? "met" : "MISSED");
  return ratio <= kTarget ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
