#include "analysis/statistics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.h"

namespace kernlane {
namespace {

// Clusters far apart put the two middle values in different buckets.
std::vector<int64_t> random_values(test::Random& random) {
  std::vector<int64_t> values(1 + random.below(random.one_in(2) ? 10 : 60'000));
  const size_t spread = size_t{1} << random.below(30);
  const size_t gap = random.one_in(2) ? 0 : size_t{1} << 40;
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = static_cast<int64_t>(random.below(spread) + (index % 2 * gap));
  return values;
}

TEST(Statistics, EqualThoseOfASortedList) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    test::Random random(seed);
    std::vector<int64_t> values = random_values(random);
    std::vector<int64_t> sorted = values;
    std::ranges::sort(sorted);
    const size_t count = sorted.size();
    const int64_t total = std::accumulate(sorted.begin(), sorted.end(), int64_t{0});
    long double squares = 0;
    for (const int64_t value : sorted) {
      const long double distance =
          static_cast<long double>(value) -
          (static_cast<long double>(total) / static_cast<long double>(count));
      squares += distance * distance;
    }
    const double stddev =
        count > 1 ? std::sqrt(static_cast<double>(squares) / static_cast<double>(count - 1)) : 0;

    const Statistics found = statistics_of(values);
    ASSERT_EQ(std::tuple(found.total, found.min, found.max),
              std::tuple(total, sorted.front(), sorted.back()))
        << seed;
    ASSERT_EQ(found.median, static_cast<double>(sorted[(count - 1) / 2] + sorted[count / 2]) / 2)
        << seed;
    ASSERT_NEAR(found.stddev, stddev, 1e-3 + (stddev * 1e-9)) << seed;
  }
}

TEST(Statistics, AnImpossibleTotalSticksAtTheLimit) {
  std::vector<int64_t> values = {INT64_MAX - 1, INT64_MAX - 1, 5};
  EXPECT_EQ(statistics_of(values).total, INT64_MAX);
}

}  // namespace
}  // namespace kernlane
