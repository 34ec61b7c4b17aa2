#include "analysis/ranks/meetings.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/rank_names.h"
#include "base/units.h"

namespace kernlane {
namespace {

void measure_waits(Meeting& meeting, std::span<const LaneClock> clocks) {
  std::ranges::sort(meeting, {}, [](const Arrival& arrival) {
    return std::pair(arrival.time.start, arrival.device);
  });
  const Nanos last = meeting.back().time.start;
  const Arrival median = meeting[(meeting.size() - 1) / 2];
  const LaneClock& usual = clocks[median.device.value];
  for (Arrival& arrival : meeting) {
    arrival.waiting = std::min(last, arrival.time.end) - arrival.time.start;
    const Nanos lateness = arrival.time.start - median.time.start;
    if (lateness > clocks[arrival.device.value].error + usual.error) arrival.lateness = lateness;
  }
}

}  // namespace

Traffic choose_traffic(const Scope& scope, std::vector<Lane> lanes) {
  Traffic traffic{std::move(lanes), {}};
  for (const Lane& lane : traffic.lanes) {
    std::vector<GpuOpId>& left_out = traffic.left_out.emplace_back();
    for (const Exchange& exchange : lane.exchanges) {
      if (!scope.gpu_ops().contains(exchange.op)) left_out.push_back(exchange.op);
    }
    std::ranges::sort(left_out);
  }
  return traffic;
}

Meetings::Meetings(const Traffic& traffic) : clocks(find_clocks(traffic.lanes)) {
  for (std::vector<Member>& members : match_lanes(traffic.lanes, clocks)) {
    Meeting meeting;
    meeting.reserve(members.size());
    for (const Member& member : std::exchange(members, {})) {
      meeting.push_back(
          {DeviceId::at(member.lane), &traffic.lanes[member.lane].errands[member.exchange->errand],
           member.time,
           !std::ranges::binary_search(traffic.left_out[member.lane], member.exchange->op)});
    }
    if (std::ranges::none_of(meeting, &Arrival::is_chosen)) continue;
    measure_waits(meeting, clocks);
    all.push_back(std::move(meeting));
  }
}

std::vector<std::string> Meetings::caveats(const Scope& scope, const Traffic& traffic) const {
  std::vector<std::string> sentences = describe_clocks(traffic.lanes, clocks);
  const std::string missing = describe_missing_ranks(scope.trace);
  if (!missing.empty()) sentences.push_back(missing);

  int64_t alone = 0;
  bool lacks_members = !missing.empty();
  for (const Meeting& meeting : all) {
    if (meeting.size() == 1) {
      ++alone;
    } else if (std::ssize(meeting) < meeting.front().errand->group_size) {
      lacks_members = true;
    }
  }
  if (lacks_members && alone != std::ssize(all))
    sentences.emplace_back("Waiting for a rank that is absent counts as transfer.");
  if (alone != 0) {
    sentences.push_back(fmt::format(
        "{} had no match on another GPU, so waiting cannot be told from transfer there.{}",
        count_of(alone, "communication kernel"),
        alone == std::ssize(all) ? " Give the files of all ranks." : ""));
  }
  return sentences;
}

}  // namespace kernlane
