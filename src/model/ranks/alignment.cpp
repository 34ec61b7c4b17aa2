#include "model/ranks/alignment.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>
#include <set>

#include "base/parallel.h"
#include "base/units.h"
#include "model/clock_shift.h"
#include "model/ranks/clock_fit.h"

namespace kernlane {
namespace {

// A lane that has fitted none of so many others is not tried against the rest.
constexpr size_t kMostTries = 32;

bool shares_a_key(const Lane& one, const Lane& other) {
  for (auto next = one.exchanges.begin(); next != one.exchanges.end();) {
    if (std::ranges::binary_search(other.exchanges, next->key, {}, &Exchange::key)) return true;
    next = std::ranges::upper_bound(next, one.exchanges.end(), next->key, {}, &Exchange::key);
  }
  return false;
}

// Spreads outward from a reference, so that each clock is as few fits away from it as can be.
class ClockFinder {
 public:
  explicit ClockFinder(std::span<const Lane> lanes)
      : lanes_(lanes), order_(lanes.size()), found_(lanes.size()), tries_(lanes.size()) {
    std::iota(order_.begin(), order_.end(), size_t{0});
    std::ranges::stable_sort(order_, {}, [&](size_t lane) {
      return std::pair(lanes[lane].exchanges.empty(), lanes[lane].rank);
    });
    for (const size_t lane : order_) by_clock_[lanes[lane].clock].push_back(lane);
  }

  std::vector<LaneClock> find() {
    for (const size_t lane : order_) {
      settle(lane, {.reference = lane});
      for (; !frontier_.empty(); frontier_.pop_front()) fit_others_to(frontier_.front());
    }
    std::vector<LaneClock> clocks;
    clocks.reserve(found_.size());
    for (const std::optional<LaneClock>& clock : found_)
      clocks.push_back(clock.value_or(LaneClock{}));
    return clocks;
  }

 private:
  void settle(size_t lane, const LaneClock& clock) {
    if (found_[lane]) return;
    for (const size_t sharer : by_clock_[lanes_[lane].clock]) {
      found_[sharer] = clock;
      frontier_.push_back(sharer);
    }
  }

  void fit_others_to(size_t base) {
    std::vector<size_t> others;
    for (const size_t lane : order_) {
      if (!found_[lane] && tries_[lane] < kMostTries && shares_a_key(lanes_[base], lanes_[lane]))
        others.push_back(lane);
    }
    std::vector<std::optional<ClockFit>> fits(others.size());
    parallel_for(others.size(), [&](size_t place) {
      fits[place] = fit_clock(lanes_[base], lanes_[others[place]]);
    });
    const LaneClock known = found_[base].value_or(LaneClock{});
    for (size_t place = 0; const std::optional<ClockFit>& fit : fits) {
      const size_t lane = others[place++];
      ++tries_[lane];
      if (!fit) continue;
      settle(lane, {known.reference, saturating_add(known.offset, fit->offset),
                    std::min(saturating_add(known.error, fit->error), kLatest / 8)});
    }
  }

  std::span<const Lane> lanes_;
  std::vector<size_t> order_;
  std::map<std::string_view, std::vector<size_t>> by_clock_;
  std::vector<std::optional<LaneClock>> found_;
  std::vector<size_t> tries_;
  std::deque<size_t> frontier_;
};

}  // namespace

std::vector<LaneClock> find_clocks(std::span<const Lane> lanes) {
  return ClockFinder(lanes).find();
}

std::vector<std::string> describe_clocks(std::span<const Lane> lanes,
                                         std::span<const LaneClock> clocks) {
  std::set<std::string_view> moved;
  std::set<size_t> references;
  Nanos farthest = 0;
  Nanos error = 0;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    if (lanes[lane].exchanges.empty()) continue;
    const LaneClock& clock = clocks[lane];
    references.insert(clock.reference);
    if (lanes[lane].clock != lanes[clock.reference].clock) moved.insert(lanes[lane].clock);
    farthest = std::max(farthest, std::abs(clock.offset));
    error = std::max(error, clock.error);
  }
  std::vector<std::string> sentences;
  if (!moved.empty() && farthest == 0) {
    sentences.push_back(fmt::format("By their matching collectives, the clocks agree to within {}.",
                                    format_duration(static_cast<double>(error))));
  } else if (!moved.empty()) {
    sentences.push_back(fmt::format(
        "Aligned on matching collectives: {} moved by up to {}, with an error of up to {}.",
        count_of(std::ssize(moved), "clock"), format_duration(static_cast<double>(farthest)),
        format_duration(static_cast<double>(error))));
  }
  if (references.size() > 1) {
    sentences.push_back(
        fmt::format("The files fall into {} sets that share no collectives. Between sets, clocks "
                    "are as recorded.",
                    references.size()));
  }
  return sentences;
}

ClockShifts shifts_for(std::span<const Lane> lanes, std::span<const LaneClock> clocks) {
  ClockShifts shifts;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    if (clocks[lane].offset != 0) shifts[lanes[lane].clock] = -clocks[lane].offset;
  }
  return shifts;
}

void shift_sources(Trace& trace, const ClockShifts& shifts) {
  const auto offset_of = [&](const Source& source) {
    const auto found = shifts.find(clock_of(source));
    return found == shifts.end() ? 0 : found->second;
  };
  TimeSpan asked;
  for (const Source& source : trace.sources) asked.include(source.span.shifted(offset_of(source)));
  std::vector<Nanos> offsets;
  trace.span = {};
  for (Source& source : trace.sources) {
    const Nanos least = saturating_add(least_shift(asked.end), -std::max(source.shift, -kLatest));
    const Nanos offset = offsets.emplace_back(std::max(offset_of(source), least));
    source.shift = saturating_add(source.shift, offset);
    source.span = source.span.shifted(offset);
    trace.span.include(source.span);
  }
  shift_rows(trace, offsets);
}

void shift_lanes(std::span<Lane> lanes, const ClockShifts& shifts) {
  for (Lane& lane : lanes) {
    const auto found = shifts.find(lane.clock);
    if (found == shifts.end()) continue;
    for (Exchange& exchange : lane.exchanges)
      exchange.time = within_reach(exchange.time.shifted(found->second));
  }
}

std::vector<std::string> align_ranks(Trace& trace) {
  if (std::ranges::all_of(trace.sources, [&](const Source& source) {
        return clock_of(source) == clock_of(trace.sources.front());
      }))
    return {};
  const std::vector<Lane> lanes = lanes_of(trace);
  const std::vector<LaneClock> clocks = find_clocks(lanes);
  shift_sources(trace, shifts_for(lanes, clocks));
  return describe_clocks(lanes, clocks);
}

}  // namespace kernlane
