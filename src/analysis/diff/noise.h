#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace kernlane {

// A running mean and spread, by Welford's method.
class Spread {
 public:
  void add(double value);
  // Adds zeros until there are `count` values.
  void pad_to(size_t count);

  size_t count() const { return count_; }
  double mean() const { return mean_; }
  // Divides by count - 1. It is 0 for a single value.
  double variance() const;

 private:
  size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

// What one run says of a time per step.
struct Estimate {
  double mean = 0;
  double error = 0;  // The mean's standard error, from the spread between steps.
  size_t steps = 0;
};

enum class NoiseSource : uint8_t {
  kNone,     // A side has a single sample.
  kSteps,    // One run a side, so drift between runs is not seen.
  kOneSide,  // The runs of one side, whose spread is taken for the other side's single run too.
  kRuns,
};

NoiseSource noise_source(std::span<const Estimate> before, std::span<const Estimate> after);

struct Change {
  double before = 0;
  double after = 0;
  std::optional<double> margin;  // Half the width of the difference's confidence interval.

  double difference() const { return after - before; }
  // Times are whole nanoseconds, so less than half of one is rounding.
  bool is_nil() const { return std::abs(difference()) < 0.5; }
  bool exceeds_noise() const { return margin && !is_nil() && std::abs(difference()) > *margin; }
};

// Welch's interval, which misses the true difference with probability `chance`. A side has an
// estimate for each of its runs. Steps of one run share its drift, so with several runs only their
// means are samples.
Change estimate_change(std::span<const Estimate> before, std::span<const Estimate> after,
                       double chance);

}  // namespace kernlane
