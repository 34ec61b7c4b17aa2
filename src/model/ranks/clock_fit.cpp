#include "model/ranks/clock_fit.h"

#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "base/durations.h"

namespace kernlane {
namespace {

// Older traces have whole microseconds.
constexpr Nanos kResolution = 1000;
constexpr size_t kProbes = 6;
constexpr ptrdiff_t kNeighbours = 8;
constexpr size_t kSample = 64;

using Run = std::span<const Exchange>;

// An exchange of the other lane, and those of the base that it could belong with.
struct Suitor {
  const Exchange* exchange;
  Run partners;
  ptrdiff_t before;  // How many of its key come before it, and after it, in its own lane.
  ptrdiff_t after;
};

struct Pair {
  TimeSpan base;
  TimeSpan other;
  Nanos lead() const { return other.end - base.end; }
};

// How well an offset fits.
struct Trial {
  Nanos offset = 0;
  Nanos radius = 0;  // Within which `matches` ends agree.
  size_t matches = 0;
  double surprise = 0;  // The negative logarithm of the chance of that.
};

Run with_key(const Lane& lane, uint64_t key) {
  return std::ranges::equal_range(lane.exchanges, key, {}, &Exchange::key);
}

ptrdiff_t nearest_end(Run run, Nanos end) {
  auto next =
      std::ranges::lower_bound(run, end, {}, [](const Exchange& one) { return one.time.end; });
  if (next == run.end() ||
      (next != run.begin() && end - (next - 1)->time.end < next->time.end - end))
    --next;
  return next - run.begin();
}

std::vector<Suitor> find_suitors(const Lane& base, const Lane& other) {
  std::vector<Suitor> suitors;
  for (size_t first = 0; first < other.exchanges.size();) {
    const Run own = with_key(other, other.exchanges[first].key);
    const Run partners = with_key(base, own.front().key);
    for (ptrdiff_t place = 0; !partners.empty() && place < std::ssize(own); ++place)
      suitors.push_back({own.data() + place, partners, place, std::ssize(own) - 1 - place});
    first += own.size();
  }
  return suitors;
}

std::vector<Suitor> spread_sample(std::span<const Suitor> all, size_t most) {
  const size_t count = std::min(most, all.size());
  std::vector<Suitor> sample;
  sample.reserve(count);
  for (size_t place = 0; place < count; ++place)
    sample.push_back(all[((2 * place) + 1) * all.size() / (2 * count)]);
  return sample;
}

// Partners are looked for at the same place from the front, from the back, and by the clock.
std::set<Nanos> candidate_offsets(std::span<const Suitor> suitors) {
  std::set<Nanos> offsets;
  for (const Suitor& probe : spread_sample(suitors, kProbes)) {
    const ptrdiff_t last = std::ssize(probe.partners) - 1;
    const Nanos end = probe.exchange->time.end;
    for (const ptrdiff_t middle :
         {probe.before, last - probe.after, nearest_end(probe.partners, end)}) {
      for (ptrdiff_t place = std::max<ptrdiff_t>(0, middle - kNeighbours);
           place <= std::min(last, middle + kNeighbours); ++place)
        offsets.insert(end - probe.partners[static_cast<size_t>(place)].time.end);
    }
  }
  return offsets;
}

std::vector<Pair> pair_up(std::span<const Suitor> suitors, Nanos offset) {
  std::vector<Pair> pairs;
  const Exchange* taken = nullptr;
  for (const Suitor& suitor : suitors) {
    const TimeSpan time = suitor.exchange->time;
    const Exchange* partner =
        suitor.partners.data() + nearest_end(suitor.partners, time.end - offset);
    const Pair pair{partner->time, time};
    const Nanos distance = std::abs(pair.lead() - offset);
    if (distance > end_tolerance(pair.base, pair.other)) continue;
    if (partner != taken) {
      pairs.push_back(pair);
    } else if (distance < std::abs(pairs.back().lead() - offset)) {
      pairs.back() = pair;
    }
    taken = partner;
  }
  return pairs;
}

// There must be pairs.
Nanos median_lead(std::span<const Pair> pairs) {
  std::vector<Nanos> leads(pairs.size());
  std::ranges::transform(pairs, leads.begin(), &Pair::lead);
  std::ranges::sort(leads);
  return std::midpoint(leads[(leads.size() - 1) / 2], leads[leads.size() / 2]);
}

// In rising order.
std::vector<Nanos> distances_from(Nanos offset, std::span<const Pair> pairs) {
  std::vector<Nanos> distances(pairs.size());
  std::ranges::transform(pairs, distances.begin(),
                         [&](const Pair& pair) { return std::abs(pair.lead() - offset); });
  std::ranges::sort(distances);
  return distances;
}

TimeSpan extent_of(const Lane& lane) {
  TimeSpan extent;
  for (const Exchange& exchange : lane.exchanges) extent.include(exchange.time);
  return extent;
}

// Were the lanes unrelated, an end would fall within r of one of the base's with a chance of 2r in
// `gap`. One pair agrees by construction.
Trial try_offset(std::span<const Suitor> sample, Nanos offset, double gap) {
  const std::vector<Pair> pairs = pair_up(sample, offset);
  if (pairs.empty()) return {};
  Trial best{.offset = median_lead(pairs)};
  double choices = 0;
  for (size_t others = 0; const Nanos distance : distances_from(best.offset, pairs)) {
    if (others != 0)
      choices +=
          std::log(static_cast<double>(sample.size() - others) / static_cast<double>(others));
    const Nanos radius = std::max(distance, kResolution);
    const double surprise =
        (static_cast<double>(others) * std::log(gap / (2 * static_cast<double>(radius)))) - choices;
    ++others;
    if (others == 1 || surprise > best.surprise) best = {best.offset, radius, others, surprise};
  }
  return best;
}

// Steps of one length also fit a whole step off. Of the offsets that fit about as closely as the
// best, this takes the clocks as they are, or else the one that leaves the fewest kernels over.
Nanos choose_among_repeats(std::span<const Suitor> suitors, std::span<const Trial> trials,
                           const Trial& best) {
  const Nanos reach = 4 * best.radius;
  Nanos chosen = best.offset;
  ptrdiff_t most = 0;
  std::optional<Nanos> last_counted;
  for (const Trial& trial : trials) {
    if (trial.radius > 2 * best.radius || 2 * trial.matches < best.matches) continue;
    if (std::abs(trial.offset) <= best.radius) return trial.offset;
    if (last_counted && std::abs(trial.offset - *last_counted) <= best.radius) continue;
    last_counted = trial.offset;
    const ptrdiff_t count = std::ranges::count_if(
        pair_up(suitors, trial.offset),
        [&](const Pair& pair) { return std::abs(pair.lead() - trial.offset) <= reach; });
    if (count > most || (count == most && std::abs(trial.offset) < std::abs(chosen))) {
      most = count;
      chosen = trial.offset;
    }
  }
  return chosen;
}

// The distance within which 95% of the ends agree. A few pairs show little of the spread, so theirs
// is widened, but not past what is certain: no rank ends before the other has started.
Nanos error_of(Nanos offset, std::span<const Pair> pairs) {
  constexpr std::array<Nanos, 8> kWidening = {0, 0, 13, 5, 3, 2, 2, 2};
  const Nanos spread = distances_from(offset, pairs)[pairs.size() - 1 - (pairs.size() / 20)];
  if (pairs.size() >= kWidening.size()) return spread + kResolution;
  TimeSpan possible = TimeSpan::all();
  for (const Pair& pair : pairs)
    possible =
        possible.clipped_to({pair.other.start - pair.base.end, pair.other.end - pair.base.start});
  const Nanos certain = std::max({offset - possible.start, possible.end - offset, spread});
  const bool is_wider = pairs.size() == 1 || spread > certain / kWidening[pairs.size()];
  return (is_wider ? certain : spread * kWidening[pairs.size()]) + kResolution;
}

// Without ranks, only the time of day tells a job's files from those of its next run.
bool may_be_one_job(const Lane& base, const Lane& other, TimeSpan one, TimeSpan two) {
  if (base.rank != kNoNumber && other.rank != kNoNumber) return base.rank != other.rank;
  return one.start <= two.end + kSecond && two.start <= one.end + kSecond;
}

}  // namespace

std::optional<ClockFit> fit_clock(const Lane& base, const Lane& other) {
  const TimeSpan extent = extent_of(base);
  const std::vector<Suitor> suitors = find_suitors(base, other);
  if (suitors.empty() || !may_be_one_job(base, other, extent, extent_of(other)))
    return std::nullopt;

  const std::vector<Suitor> sample = spread_sample(suitors, kSample);
  const double gap = static_cast<double>(extent.duration() + kResolution) /
                     static_cast<double>(base.exchanges.size());
  std::vector<Trial> trials;
  for (const Nanos offset : candidate_offsets(sample))
    trials.push_back(try_offset(sample, offset, gap));
  const Trial best = std::ranges::max(
      trials, {}, [](const Trial& trial) { return std::pair(trial.surprise, trial.matches); });
  const std::vector<Pair> pairs = pair_up(suitors, choose_among_repeats(suitors, trials, best));
  if (pairs.empty()) return std::nullopt;

  constexpr double kOdds = 1000;
  const bool is_no_accident = best.surprise > std::log(kOdds * static_cast<double>(trials.size()));
  const bool leaves_few_over = 5 * pairs.size() >= 4 * suitors.size();
  if (!is_no_accident && !leaves_few_over) return std::nullopt;
  const Nanos offset = median_lead(pairs);
  return ClockFit{offset, error_of(offset, pairs), pairs.size()};
}

}  // namespace kernlane
