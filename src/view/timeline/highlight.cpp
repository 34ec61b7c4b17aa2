#include "view/timeline/highlight.h"

#include <cctype>

#include "base/parallel.h"

namespace kernlane::timeline {
namespace {

bool holds_text(std::string_view name, std::string_view text) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(name, text, {}, lower, lower).empty();
}

// An empty text or kind asks nothing.
Highlight choose(const Index& index, std::string_view kind, std::string_view text) {
  const StringPool& strings = index.scope.trace.strings;
  std::vector<bool> holds;
  for (const StringId id : IdRange<StringId>(text.empty() ? 0 : strings.size()))
    holds.push_back(holds_text(strings[id], text));
  const auto has_text = [&](StringId name) { return name.valid() && holds[name.value]; };
  return {index, [&](RecordRef ref) {
            return (text.empty() || has_text(index.name_of(ref))) &&
                   (kind.empty() || index.kind_of(ref) == kind);
          }};
}

}  // namespace

Highlight::Highlight(const Index& index, const std::function<bool(RecordRef)>& is_chosen)
    : lanes_(index.lane_count()) {
  parallel_for(lanes_.size(), [&](size_t number) {
    const Lane& whole = index.lane(LaneId::at(number));
    const SliceTable table = index.track_of(LaneId::at(number)).table;
    Buffer<uint32_t> chosen;
    for (const uint32_t record : whole.records()) {
      if (is_chosen({table, record})) chosen.push_back(record);
    }
    lanes_[number] = Lane(whole.times(), std::move(chosen));
  });
}

size_t Highlight::size() const {
  size_t count = 0;
  for (const Lane& one : lanes_) count += one.records().size();
  return count;
}

size_t Highlight::count_before(LaneId id, Position position) const {
  return lane(id).count_before(saturating_add(position.time, id < position.lane ? 1 : 0));
}

size_t Highlight::count_before(Position position) const {
  size_t count = 0;
  for (const LaneId id : IdRange<LaneId>(lanes_.size())) count += count_before(id, position);
  return count;
}

std::optional<Highlight::Hit> Highlight::first_from(Position position) const {
  std::optional<Hit> best;
  for (const Position from : {position, Position{kEarliest, LaneId{0}}}) {
    for (const LaneId id : IdRange<LaneId>(lanes_.size())) {
      const std::span rest = lane(id).records().subspan(count_before(id, from));
      if (rest.empty()) continue;
      const Hit hit{id, rest.front()};
      if (!best || position_of(hit).time < position_of(*best).time) best = hit;
    }
    if (best) break;
  }
  return best;
}

std::optional<Highlight::Hit> Highlight::last_before(Position position) const {
  std::optional<Hit> best;
  for (const Position until : {position, Position{kLatest, LaneId{0}}}) {
    for (const LaneId id : IdRange<LaneId>(lanes_.size())) {
      const std::span earlier = lane(id).records().first(count_before(id, until));
      if (earlier.empty()) continue;
      const Hit hit{id, earlier.back()};
      if (!best || position_of(hit).time >= position_of(*best).time) best = hit;
    }
    if (best) break;
  }
  return best;
}

std::optional<Highlight::Hit> Highlight::longest() const {
  std::optional<Hit> best;
  Nanos most = -1;
  for (const LaneId id : IdRange<LaneId>(lanes_.size())) {
    for (const uint32_t record : lane(id).records()) {
      const Nanos duration = lane(id).times().of(record).duration();
      if (duration <= most) continue;
      most = duration;
      best = {id, record};
    }
  }
  return best;
}

std::vector<int64_t> Highlight::density(const Grid& grid) const {
  std::vector<int64_t> counts(grid.buckets);
  for (const Lane& one : lanes_) {
    for (const Fold& fold : one.folds(grid))
      counts[static_cast<size_t>(std::max(fold.time.start, grid.start) - grid.start) >>
             grid.scale] += fold.count;
  }
  return counts;
}

Highlight search(const Index& index, std::string_view text) {
  // Names hold colons too, as "aten::mm" and "step: 1" do.
  const size_t colon = text.find(':');
  if (colon != std::string_view::npos && colon > 0 && !text.substr(colon).starts_with("::")) {
    Highlight of_kind = choose(index, text.substr(0, colon), text.substr(colon + 1));
    if (of_kind.size() > 0) return of_kind;
  }
  return choose(index, "", text);
}

}  // namespace kernlane::timeline
