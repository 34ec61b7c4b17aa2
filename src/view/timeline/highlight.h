#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "view/timeline/index.h"

namespace kernlane::timeline {

// Some of the records, indexed like all of them, so that one among millions shows at any zoom.
// They are in the order of their starts, and then of their lanes.
class Highlight {
 public:
  struct Hit {
    LaneId lane;
    uint32_t record = 0;
  };
  struct Position {
    Nanos time = 0;
    LaneId lane;
  };

  // `is_chosen` is called on all threads.
  Highlight(const Index& index, const std::function<bool(RecordRef)>& is_chosen);

  const Lane& lane(LaneId id) const { return lanes_[id.value]; }
  size_t size() const;
  size_t count_before(Position position) const;
  Position position_of(Hit hit) const {
    return {lane(hit.lane).times().start[hit.record], hit.lane};
  }

  // These two go round at the ends.
  std::optional<Hit> first_from(Position position) const;
  std::optional<Hit> last_before(Position position) const;
  std::optional<Hit> longest() const;
  // How many start in each bucket.
  std::vector<int64_t> density(const Grid& grid) const;

 private:
  size_t count_before(LaneId id, Position position) const;

  std::vector<Lane> lanes_;
};

// The records whose name holds `text`, in either case. "kernel:gemm" finds only those of one kind,
// and "kernel:" all of them. If there is none of that kind, the whole text is sought in names.
Highlight search(const Index& index, std::string_view text);

}  // namespace kernlane::timeline
