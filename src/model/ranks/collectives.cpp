#include "model/ranks/collectives.h"

#include <tuple>

namespace kernlane {
namespace {

// How many of the latest collectives of its kind an exchange may join.
constexpr size_t kLookBack = 256;

class Matcher {
 public:
  Matcher(std::span<const Lane> lanes, std::span<const LaneClock> clocks)
      : lanes_(lanes), clocks_(clocks), first_open_(lanes.size()) {}

  std::vector<std::vector<Member>> match() {
    std::vector<Member> members;
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      for (const Exchange& exchange : lanes_[lane].exchanges)
        members.push_back({lane, &exchange, exchange.time.shifted(-clocks_[lane].offset)});
    }
    std::ranges::stable_sort(members, {}, [&](const Member& member) {
      return std::pair(kind_of(member), member.time.end);
    });
    for (const Member& member : members) add(member);
    std::ranges::sort(collectives_, {}, [](const std::vector<Member>& collective) {
      const Member& first = collective.front();
      return std::tuple(first.time.end, first.lane, first.exchange->op);
    });
    return std::move(collectives_);
  }

 private:
  std::pair<size_t, uint64_t> kind_of(const Member& member) const {
    return {clocks_[member.lane].reference, member.exchange->key};
  }

  // `member` ends no earlier than those of the collective.
  bool fits(const std::vector<Member>& collective, const Member& member) const {
    const Member& first = collective.front();
    const int64_t size = lanes_[member.lane].errands[member.exchange->errand].group_size;
    if (std::ssize(collective) == size) return false;
    if (member.exchange->is_numbered) return true;
    const Nanos doubt = clocks_[first.lane].error + clocks_[member.lane].error;
    const Member& last = collective.back();
    return member.time.start - doubt <= last.time.end &&
           member.time.end - last.time.end - doubt <= end_tolerance(last.time, member.time);
  }

  // A lane takes part in collectives of one kind in their order.
  void add(const Member& member) {
    if (!collectives_.empty() && kind_of(collectives_.back().front()) != kind_of(member))
      first_of_kind_ = collectives_.size();
    const size_t count = collectives_.size();
    size_t place =
        std::max({first_open_[member.lane], first_of_kind_, count - std::min(count, kLookBack)});
    while (place < count && !fits(collectives_[place], member)) ++place;
    if (place == count) collectives_.emplace_back();
    collectives_[place].push_back(member);
    first_open_[member.lane] = place + 1;
  }

  std::span<const Lane> lanes_;
  std::span<const LaneClock> clocks_;
  std::vector<std::vector<Member>> collectives_;
  size_t first_of_kind_ = 0;
  std::vector<size_t> first_open_;
};

}  // namespace

std::vector<std::vector<Member>> match_lanes(std::span<const Lane> lanes,
                                             std::span<const LaneClock> clocks) {
  return Matcher(lanes, clocks).match();
}

std::vector<std::vector<GpuOpId>> match_collectives(const Trace& trace) {
  if (trace.devices.size() < 2) return {};
  const std::vector<Lane> lanes = lanes_of(trace);
  std::vector<std::vector<GpuOpId>> collectives;
  for (const std::vector<Member>& members : match_lanes(lanes, find_clocks(lanes))) {
    if (members.size() < 2) continue;
    std::vector<GpuOpId>& ops = collectives.emplace_back();
    for (const Member& member : members) ops.push_back(member.exchange->op);
  }
  return collectives;
}

}  // namespace kernlane
