#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "analysis/diff/comparison.h"
#include "analysis/diff/sampler.h"
#include "analysis/diff/student_t.h"
#include "analysis/diff/subject_names.h"
#include "analysis/steps/warm_up.h"

namespace kernlane {
namespace {

TEST(StudentT, AgreesWithPrintedTables) {
  EXPECT_NEAR(critical_t(0.05, 4), 2.776, 0.001);
  EXPECT_NEAR(critical_t(0.05, 8), 2.306, 0.001);
  EXPECT_NEAR(critical_t(0.2, 30), 1.310, 0.001);
  EXPECT_NEAR(critical_t(0.001, 10), 4.587, 0.001);
  EXPECT_NEAR(critical_t(0.05, 1e9), 1.960, 0.001);
}

TEST(StudentT, AgreesWithClosedFormsFarIntoTheTails) {
  for (const double chance : {0.2, 0.01, 1e-5, 1e-9}) {
    EXPECT_NEAR(critical_t(chance, 1) * std::tan(std::numbers::pi * chance / 2), 1, 1e-6);
    EXPECT_NEAR(critical_t(chance, 2) / std::sqrt((2 / (chance * (2 - chance))) - 2), 1, 1e-6);
  }
}

TEST(Spread, CountsAbsentStepsAsZeros) {
  Spread spread;
  spread.add(4);
  spread.add(8);
  spread.pad_to(4);
  EXPECT_DOUBLE_EQ(spread.mean(), 3);
  EXPECT_DOUBLE_EQ(spread.variance(), (1 + 25 + 9 + 9) / 3.0);
}

TEST(LooseNames, JoinDemanglersAndKeepKernelsApart) {
  const auto loose = [](std::string_view name) { return loose_name(SubjectKind::kKernel, name); };
  EXPECT_EQ(loose("void f<(int)4, (bool)1, <unnamed>::A<float>>(const T3 *)"),
            loose("void f<4, true, (anonymous namespace)::A<float> >(float const*)"));
  EXPECT_EQ(loose("_Z1fILj4EEvPf"), loose("void f<(unsigned int)4>(float *)"));
  EXPECT_NE(loose("void f<4>(float*)"), loose("void f<8>(float*)"));
}

// Runs of 20 steps, with 2% noise between steps and 1% drift between runs. The step is as noisy as
// each kernel, and all vary by themselves, which gives the most chances of a false alarm.
class NoisyProgram {
 public:
  explicit NoisyProgram(size_t kernels) : engine_(kernels) {
    for (size_t kernel = 0; kernel < kernels; ++kernel) names_.push_back(std::to_string(kernel));
  }

  Comparison compare_with(double slowdown) {
    std::vector<RunMeasures> before;
    std::vector<RunMeasures> after;
    for (size_t run = 0; run < 5; ++run) {
      before.push_back(measure(1));
      after.push_back(measure(slowdown));
    }
    return compare(std::move(before), std::move(after), {});
  }

 private:
  static constexpr size_t kSteps = 20;

  std::vector<Nanos> draw_times(double usual) {
    const double drifted = usual * (1 + (0.01 * normal_(engine_)));
    std::vector<Nanos> times(kSteps);
    for (Nanos& time : times) time = std::llround(drifted * (1 + (0.02 * normal_(engine_))));
    return times;
  }

  RunMeasures measure(double slowdown) {
    const std::vector<Nanos> steps = draw_times(1e8 * slowdown);
    const size_t warm_up = count_warm_up(steps);
    Sampler sampler({kSteps - warm_up});
    const auto add = [&](SubjectId subject, const std::vector<Nanos>& times) {
      for (size_t step = warm_up; step < kSteps; ++step)
        sampler.add(subject, SlotId::at(step - warm_up), times[step]);
    };
    add(sampler.subject(SubjectKind::kTotal, total::kStep), steps);
    for (const std::string& name : names_)
      add(sampler.subject(SubjectKind::kKernel, name), draw_times(1e5 * slowdown));
    return {.per_step = sampler.finish(1), .source = StepSource::kProfilerStep};
  }

  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
  std::vector<std::string> names_;
};

constexpr int kComparisons = 1000;

class ManyComparisons : public testing::TestWithParam<size_t> {};

TEST_P(ManyComparisons, RaiseFewFalseAlarms) {
  NoisyProgram program(GetParam());
  const auto is_alarm = [](const ComparedRow& row) { return row.verdict >= Verdict::kSlower; };
  int alarms = 0;
  for (int round = 0; round < kComparisons; ++round) {
    const Comparison comparison = program.compare_with(1);
    if (std::ranges::any_of(comparison.totals, is_alarm) ||
        std::ranges::any_of(comparison.rows, is_alarm))
      ++alarms;
  }
  RecordProperty("alarms", alarms);
  EXPECT_LE(alarms, kComparisons / 20);
}

// The headline's interval does not depend on the number of kernels.
TEST(Comparisons, FindASlowdownOfThreePercent) {
  NoisyProgram program(2);
  int found = 0;
  for (int round = 0; round < kComparisons; ++round)
    found += program.compare_with(1.03).totals.front().verdict == Verdict::kSlower ? 1 : 0;
  RecordProperty("found", found);
  EXPECT_GE(found, kComparisons * 9 / 10);
}

#ifdef KERNLANE_SANITIZED
INSTANTIATE_TEST_SUITE_P(Kernels, ManyComparisons, testing::Values(size_t{1}));
#else
INSTANTIATE_TEST_SUITE_P(Kernels, ManyComparisons,
                         testing::Values(size_t{1}, size_t{20}, size_t{200}));
#endif

}  // namespace
}  // namespace kernlane
