// Names to raw metrics and values back, with the real CUPTI and no GPU.

#include "counters/selection.h"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "base/error.h"

namespace kernlane::counters {
namespace {

using Readings = std::map<std::string, double>;

class SelectionTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(REAL_CUPTI)) GTEST_SKIP() << "needs the CUDA 13 toolkit";
  }

  static Selection select(const SelectionRequest& request) {
    return {CuptiLibrary(REAL_CUPTI), request};
  }
  static Selection select_metrics(std::vector<std::string> names,
                                  Profiler profiler = Profiler::kRange) {
    return select({std::move(names), {}, profiler, ""});
  }

  static std::optional<double> first_value(const Selection& selection, const Readings& readings) {
    std::vector<double> raw;
    for (const std::string& name : selection.raw_names())
      raw.push_back(readings.contains(name) ? readings.at(name) : NAN);
    return selection.value(0, raw);
  }
  static std::optional<double> value_of(const std::string& name, const Readings& readings) {
    return first_value(select_metrics({name}), readings);
  }

  static std::string refusal_of(const std::string& name, Profiler profiler = Profiler::kRange) {
    try {
      select_metrics({name}, profiler);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  }
};

TEST(Formula, FollowsPrecedenceAndBrackets) {
  const Formula formula("100 * (a.sum + 2 * b.sum) / a.sum / 5 + 1");
  EXPECT_EQ(formula.names(), (std::vector<std::string>{"a.sum", "b.sum"}));
  EXPECT_EQ(formula.evaluate(std::vector{4.0, 3.0}), 51);
  EXPECT_EQ(formula.evaluate(std::vector{0.0, 3.0}), 1);
  for (const char* wrong : {"", "a +", "(a", "a b", "a)"})
    EXPECT_THROW(Formula{wrong}, std::logic_error) << wrong;
}

TEST_F(SelectionTest, ValuesAreInTheScaleOfNvprof) {
  const std::string op = "smsp__sass_thread_inst_executed_op_";
  EXPECT_EQ(value_of("flop_count_sp", {{op + "fadd_pred_on.sum", 1},
                                       {op + "fmul_pred_on.sum", 10},
                                       {op + "ffma_pred_on.sum", 100}}),
            211);
  EXPECT_EQ(
      value_of("achieved_occupancy", {{"sm__warps_active.avg.pct_of_peak_sustained_active", 75}}),
      0.75);
  EXPECT_EQ(value_of("warp_execution_efficiency",
                     {{"smsp__thread_inst_executed_per_inst_executed.ratio", 8}}),
            25);
  EXPECT_EQ(value_of("shared_load_throughput",
                     {{"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum.per_second", 1e9}}),
            128e9);
  EXPECT_EQ(first_value(select({{}, {"fb_subp1_read_sectors"}, Profiler::kRange, ""}),
                        {{"dram__sectors_read.sum", 600}}),
            300);
}

// nvprof gave 2 for 10.4% of a V100's bandwidth and for 19.3% of a GTX 1050's, and 5 for 43.8% of a
// K80's.
TEST_F(SelectionTest, ALevelIsTheTenthThatTheUseReachesInto) {
  const Selection selection = select_metrics({"dram_utilization"});
  const std::map<double, double> levels = {{0, 0},    {0.001, 1}, {10.4, 2},
                                           {19.3, 2}, {43.8, 5},  {100.2, 10}};
  for (const auto& [percent, level] : levels)
    EXPECT_EQ(
        first_value(selection, {{"dram__throughput.avg.pct_of_peak_sustained_elapsed", percent}}),
        level);
}

TEST_F(SelectionTest, OneMissingTermMakesTheValueMissing) {
  const std::string stalled = "smsp__warp_issue_stalled_";
  Readings readings = {{stalled + "barrier_per_warp_active.pct", 5}};
  EXPECT_EQ(value_of("stall_sync", readings), std::nullopt);
  readings[stalled + "membar_per_warp_active.pct"] = INFINITY;
  EXPECT_EQ(value_of("stall_sync", readings), std::nullopt);
  readings[stalled + "membar_per_warp_active.pct"] = 0;
  EXPECT_EQ(value_of("stall_sync", readings), 5);
}

TEST_F(SelectionTest, ARenamedCounterIsReadUnderEitherName) {
  for (const char* name : {"dram_read_bytes", "dram__bytes_read.sum"}) {
    EXPECT_EQ(value_of(name, {{"dram__bytes_read.sum", 64}}), 64);
    EXPECT_EQ(value_of(name, {{"dram__bytes_op_read.sum", 96}}), 96);
  }
}

TEST_F(SelectionTest, EachMetricComesOnceWithItsKindAndUnit) {
  const Selection selection =
      select_metrics({"dram__bytes", "lts__throughput", "dram__bytes.sum",
                      "dram__bytes.sum.per_second", "sm__cycles_active.avg"});
  using Row = std::tuple<std::string, MetricKind, std::string>;
  std::vector<Row> rows;
  for (const SelectedMetric& metric : selection.metrics())
    rows.emplace_back(metric.name, metric.kind, metric.unit);
  EXPECT_EQ(rows,
            (std::vector<Row>{
                {"dram__bytes.sum", MetricKind::kInteger, "byte"},
                {"lts__throughput.avg.pct_of_peak_sustained_elapsed", MetricKind::kPercent, "%"},
                {"dram__bytes.sum.per_second", MetricKind::kBytesPerSecond, "bytes/s"},
                {"sm__cycles_active.avg", MetricKind::kReal, "gpc_cycle"}}));
}

TEST_F(SelectionTest, WithNoChipKnownANameOfAnyChipIsGood) {
  EXPECT_EQ(refusal_of("smsp__inst_executed_pipe_fp16.sum"), "accepted");  // Not on GH100.
  EXPECT_EQ(refusal_of("syslts__t_sectors.sum"), "accepted");              // From Blackwell on.
  EXPECT_TRUE(refusal_of("syslts__t_secters.sum")
                  .starts_with("no chip has the metric 'syslts__t_secters.sum'. The nearest: "
                               "syslts__t_sectors.sum"));
  EXPECT_TRUE(refusal_of("inst_integer", Profiler::kPmSampling).ends_with("no chip can sample"));
}

}  // namespace
}  // namespace kernlane::counters
