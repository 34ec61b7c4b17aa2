#include "analysis/duration_counts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/bytes.h"

namespace kernlane {
namespace {

struct Count {
  Nanos duration;
  int64_t times;
};

// With all durations in order, the one at this place from 0.
double duration_at(std::span<const Count> counts, int64_t place) {
  auto count = counts.begin();
  for (; place >= count->times; ++count) place -= count->times;
  return static_cast<double>(count->duration);
}

}  // namespace

std::string DurationCounts::pack(std::span<const Nanos> durations) {
  DurationCounts own;
  for (const Nanos duration : durations) ++own.counts_[duration];
  std::string packed;
  packed.reserve(own.counts_.size() * sizeof(Count));
  for (const auto& [duration, times] : own.counts_) packed += bytes_of(Count{duration, times});
  return packed;
}

void DurationCounts::add(std::string_view packed) {
  // Entries come in the order of their hashes, and would pile up in a table that is too small.
  if (const size_t more = packed.size() / sizeof(Count); more > counts_.size())
    counts_.reserve(more);
  for (; packed.size() >= sizeof(Count); packed.remove_prefix(sizeof(Count))) {
    const auto count = load_little<Count>(packed.data());
    counts_[count.duration] += count.times;
  }
}

Statistics DurationCounts::statistics() const {
  if (counts_.empty()) return {};
  std::vector<Count> counts;
  counts.reserve(counts_.size());
  for (const auto& [duration, times] : counts_) counts.push_back({duration, times});
  std::ranges::sort(counts, {}, &Count::duration);

  Statistics all{.min = counts.front().duration, .max = counts.back().duration};
  for (const auto [duration, times] : counts) {
    int64_t sum = 0;
    all.total =
        __builtin_mul_overflow(duration, times, &sum) ? kLatest : saturating_add(all.total, sum);
    all.count += times;
  }
  all.mean = static_cast<double>(all.total) / static_cast<double>(all.count);
  all.median = (duration_at(counts, (all.count - 1) / 2) + duration_at(counts, all.count / 2)) / 2;
  double squares = 0;
  for (const auto [duration, times] : counts) {
    const double distance = static_cast<double>(duration) - all.mean;
    squares += distance * distance * static_cast<double>(times);
  }
  if (all.count > 1) all.stddev = std::sqrt(squares / static_cast<double>(all.count - 1));
  return all;
}

}  // namespace kernlane
