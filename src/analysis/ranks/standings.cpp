#include "analysis/ranks/standings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "analysis/ranks/rank_names.h"
#include "base/units.h"

namespace kernlane {
namespace {

// Somebody is always last. A straggler is late by 2% of its span more than is usual, and three
// times as late.
constexpr Nanos kShareOfSpan = 50;
constexpr Nanos kTimesUsual = 3;

// The lower median over the GPUs that met others, or 0.
Nanos usual(std::span<const Standing> standings, Nanos (*measure)(const Standing&)) {
  std::vector<Nanos> values;
  for (const Standing& standing : standings) {
    if (standing.matched != 0) values.push_back(measure(standing));
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

void count_arrival(Standing& standing, const Meeting& meeting, const Arrival& arrival) {
  ++standing.collectives;
  if (meeting.size() == 1) return;
  ++standing.matched;
  if (&arrival == &meeting.back() && arrival.lateness != 0) ++standing.came_last;
  standing.waiting = saturating_add(standing.waiting, arrival.waiting);
  standing.transfer = saturating_add(standing.transfer, arrival.time.duration() - arrival.waiting);
  standing.lateness = saturating_add(standing.lateness, arrival.lateness);
}

std::string shown(Nanos time) { return format_duration(static_cast<double>(time)); }

struct Excuse {
  Nanos (*measure)(const Standing&);
  std::string_view doing;
  std::string_view remedy;
};

constexpr auto kExcuses = std::to_array<Excuse>(
    {{[](const Standing& one) { return one.work.compute; }, "computes",
      "it has more work, or is slower. Compare `kernlane report gpu --by process`"},
     {[](const Standing& one) { return one.work.idle(); }, "is idle",
      "see `kernlane report idle` for what its host was doing"},
     {[](const Standing& one) { return one.work.memory; }, "copies",
      "compare `kernlane report transfers --by process`"}});

// What the GPU does more of than the others, if that covers much of its lateness.
std::string explain(const Standing& late, std::span<const Standing> standings) {
  const auto surplus = [&](const Excuse& excuse) {
    return excuse.measure(late) - usual(standings, excuse.measure);
  };
  const Excuse& best = *std::ranges::max_element(kExcuses, {}, surplus);
  if (surplus(best) < late.lateness / 3) return "";
  return fmt::format(" Its GPU {} for {} longer than the median rank's: {}.", best.doing,
                     shown(surplus(best)), best.remedy);
}

}  // namespace

std::vector<Standing> find_standings(const Meetings& meetings,
                                     std::span<const Breakdown> breakdowns) {
  std::vector<Standing> standings(meetings.clocks.size());
  for (const Breakdown& work : breakdowns) standings[work.device.value].work = work;
  for (const Meeting& meeting : meetings.all) {
    for (const Arrival& arrival : meeting) {
      if (arrival.is_chosen) count_arrival(standings[arrival.device.value], meeting, arrival);
    }
  }
  const Nanos usual_lateness = usual(standings, [](const Standing& one) { return one.lateness; });
  for (Standing& standing : standings) {
    standing.is_straggler = standing.work.device.valid() &&
                            standing.lateness / kTimesUsual > usual_lateness &&
                            standing.lateness - usual_lateness > standing.work.span / kShareOfSpan;
  }
  return standings;
}

std::string describe_stragglers(const Scope& scope, std::span<const Standing> standings) {
  if (std::ranges::count_if(standings, [](const Standing& one) { return one.matched != 0; }) < 2)
    return "";
  std::vector<const Standing*> late;
  for (const Standing& standing : standings) {
    if (standing.is_straggler) late.push_back(&standing);
  }
  if (late.empty()) return "No rank stands out as late.";
  std::ranges::stable_sort(late, std::greater(), &Standing::lateness);

  const Standing& worst = *late.front();
  std::string text = fmt::format(
      "The straggler is {}: it came last to {} of {}, and {} after the median rank in all.{}",
      name_rank(scope, worst.work.device), format_count(worst.came_last),
      count_of(worst.matched, "collective"), shown(worst.lateness), explain(worst, standings));
  std::vector<std::string> others;
  for (const Standing* other : std::span(late).subspan(1))
    others.push_back(name_rank(scope, other->work.device));
  if (!others.empty()) text += fmt::format(" Also late: {}.", list_some(others));
  return text;
}

}  // namespace kernlane
