#include "analysis/diff/student_t.h"

#include <algorithm>
#include <cmath>

namespace kernlane {
namespace {

constexpr double kPrecision = 1e-10;

// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
double beta_fraction(double a, double b, double x) {
  constexpr int kMostTerms = 2000;
  double value = 1;
  double upper = 1;
  double lower = 0;
  for (int term = 1; term <= kMostTerms; ++term) {
    const double m = std::floor(term / 2.0);
    const double factor = term % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
    const double numerator = factor * x / ((a + term - 1) * (a + term));
    lower = 1 / (1 + (numerator * lower));
    upper = 1 + (numerator / upper);
    value *= upper * lower;
    if (term % 2 == 1 && std::abs((upper * lower) - 1) < kPrecision) break;
  }
  return value;
}

}  // namespace

// Newton's method on the logarithms of t and of its tails. That curve is concave, so the method
// converges from any start, and the tiny chances of many comparisons cannot underflow.
double critical_t(double chance, double degrees) {
  constexpr int kMostRounds = 100;
  // Beyond this the answer hardly moves, and the fraction converges slowly.
  constexpr double kMostDegrees = 10'000;
  degrees = std::min(degrees, kMostDegrees);
  const double a = degrees / 2;
  int sign = 0;
  const double log_beta = lgamma_r(a, &sign) + lgamma_r(0.5, &sign) - lgamma_r(a + 0.5, &sign);
  double t = 3;
  for (int round = 0; round < kMostRounds; ++round) {
    const double x = degrees / (degrees + (t * t));
    const double fraction = beta_fraction(a, 0.5, x);
    const double log_tails =
        (a * std::log(x)) + (0.5 * std::log1p(-x)) - log_beta - std::log(a * fraction);
    const double step = (log_tails - std::log(chance)) / (degrees * fraction);
    t *= std::exp(step);
    if (std::abs(step) < 100 * kPrecision) break;
  }
  return t;
}

}  // namespace kernlane
