#include <algorithm>

#include "support.h"

namespace library_test {
namespace {

using namespace kernlane;
using namespace std::chrono_literals;

class TraceApi : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    Transaction profile = Database::create(path).transaction();
    const StringId name = profile.intern("_Z4gemmv");
    profile.insert(records::ConcurrentKernel{.start = 1000, .end = 1010, .name = name});
    profile.insert(
        records::ConcurrentKernel{.start = 2000, .end = 2030, .deviceId = 1, .name = name});
    profile.insert(records::ConcurrentKernel{.name = name});
    profile.commit();
  }
};

TEST_F(TraceApi, RunsReportsThatOutliveTheTrace) {
  const Table gpu = Trace::open(path).report("gpu");
  ASSERT_EQ(gpu.size(), 1);
  EXPECT_EQ(gpu[0].text("name"), "gemm()");
  EXPECT_EQ(gpu[0].integer("total_ns"), 40);
  EXPECT_EQ(gpu[0].real("avg_ns"), 20);
  EXPECT_TRUE(gpu.to_string("csv").starts_with("kind,name,calls,"));
  EXPECT_TRUE(has(error_of([&] { gpu[0].integer("name"); }), "column name"));
  EXPECT_TRUE(has(error_of([&] { gpu[0].integer("total"); }), "total_ns"));
  EXPECT_TRUE(has(error_of([&] { gpu[1]; }), "only 1"));

  const Trace trace = Trace::open(path);
  for (const std::string& name : Trace::report_names())
    EXPECT_FALSE(trace.report(name).columns().empty()) << name;
  EXPECT_EQ(trace.losses()[0].text("name"), "untimed_gpu_operations");
}

TEST_F(TraceApi, TakesTheCommandLinesFilters) {
  const Trace trace = Trace::open(path);
  EXPECT_EQ(trace.report("gpu", Options().device(1))[0].integer("total_ns"), 30);
  EXPECT_EQ(trace.report("gpu", Options().to(500ns).mangled())[0].text("name"), "_Z4gemmv");
  EXPECT_EQ(trace.report("gpu", Options().by("device")).size(), 2);
  EXPECT_EQ(trace.report("gpu-trace", Options().top(1)).size(), 1);
  EXPECT_TRUE(trace.report("gpu", Options().stream(9)).empty());
  EXPECT_EQ(trace.warnings().size(), 1);
  EXPECT_TRUE(has(error_of([&] { trace.report("losses", Options().device(0)); }), "--device"));
  EXPECT_TRUE(has(error_of([] { Options().name("("); }), "regular expression"));
  EXPECT_TRUE(has(error_of([&] { trace.report("nothing"); }), "no such report"));
  EXPECT_TRUE(has(error_of([&] { Trace::open(folder / "missing"); }), "No such file"));
}

TEST_F(TraceApi, ReadsTablesAndRunsSql) {
  const Trace trace = Trace::open(path);
  std::vector<int64_t> durations;
  for (const Table::Row& kernel : trace.table("kernels"))
    durations.push_back(kernel.integer("duration_ns"));
  EXPECT_EQ(durations, (std::vector<int64_t>{10, 30}));
  EXPECT_EQ(std::ranges::count(Trace::table_names(), "kernels"), 1);
  EXPECT_EQ(trace.query("SELECT max(end_ns) AS last FROM kernels")[0].integer("last"), 1030);
  EXPECT_TRUE(has(error_of([&] { trace.table("nothing"); }), "no such table"));
}

TEST_F(TraceApi, WritesOtherFormats) {
  const Trace trace = Trace::open(path);
  for (const char* name : {"late.klt", "late.json.gz"}) {
    trace.write(folder / name, Options().from(500ns));
    EXPECT_EQ(Trace::open(folder / name).report("gpu")[0].integer("total_ns"), 30) << name;
    EXPECT_TRUE(has(error_of([&] { trace.write(folder / name); }), "exists"));
    trace.write(folder / name, Options().force());
  }
  EXPECT_EQ(Trace::open_all({folder / "late.klt", path}).report("gpu")[0].integer("calls"), 4);
  EXPECT_TRUE(has(trace.write(folder / "all.pftrace").at(0), "untimed_gpu_operations"));
  EXPECT_TRUE(has(error_of([&] { trace.write(folder / "a.txt"); }), "extension"));
}

}  // namespace
}  // namespace library_test
