#include "model/track_rows.h"

#include <queue>
#include <set>
#include <tuple>

namespace kernlane {
namespace {

constexpr uint32_t kLeftOver = UINT32_MAX;

bool is_instant(const Slice& slice) { return slice.start == slice.end; }

// Instants at one time would hide each other, so they count as overlapping.
bool is_over(const Slice& open, const Slice& next) {
  return open.end < next.start ||
         (open.end == next.start && !(is_instant(open) && is_instant(next)));
}

void fill_first_row(std::span<Slice> slices, size_t most_depth) {
  std::vector<Slice*> stack;
  for (Slice& slice : slices) {
    while (!stack.empty() && is_over(*stack.back(), slice)) stack.pop_back();
    size_t depth = stack.size();
    const auto crosses = [&] { return depth > 0 && stack[depth - 1]->end < slice.end; };
    while (crosses() && stack[depth - 1]->level < slice.level) --depth;
    slice.row = crosses() || depth >= most_depth ? kLeftOver : 0;
    if (slice.row == kLeftOver) continue;
    for (; stack.size() > depth; stack.pop_back()) stack.back()->row = kLeftOver;
    stack.push_back(&slice);
  }
}

// Sweeps from left to right, with a stack of the open slices' ends for each row.
class ExtraRows {
 public:
  explicit ExtraRows(size_t most_depth) : most_depth_(most_depth), stacks_(1) {}

  void place(Slice& slice) {
    for (; !open_.empty() && is_over(*open_.top(), slice); open_.pop()) {
      const uint32_t row = open_.top()->row;
      by_room_.erase({room(row), row});
      stacks_[row].pop_back();
      by_room_.emplace(room(row), row);
    }
    if (const auto tightest = by_room_.lower_bound({slice.end, 0}); tightest != by_room_.end()) {
      slice.row = by_room_.extract(tightest).value().second;
    } else {
      slice.row = rows();
      stacks_.emplace_back();
    }
    stacks_[slice.row].push_back(slice.end);
    if (stacks_[slice.row].size() < most_depth_) by_room_.emplace(slice.end, slice.row);
    open_.push(&slice);
  }

  uint32_t rows() const { return static_cast<uint32_t>(stacks_.size()); }

 private:
  struct EndsLater {
    bool operator()(const Slice* one, const Slice* other) const {
      return std::tuple(one->end, is_instant(*one)) > std::tuple(other->end, is_instant(*other));
    }
  };

  // The latest end that nests in the row.
  Nanos room(uint32_t row) const { return stacks_[row].empty() ? kLatest : stacks_[row].back(); }

  size_t most_depth_;
  std::vector<std::vector<Nanos>> stacks_;
  std::priority_queue<const Slice*, std::vector<const Slice*>, EndsLater> open_;
  std::set<std::pair<Nanos, uint32_t>> by_room_;  // The rows that are not full.
};

}  // namespace

uint32_t assign_rows(std::span<Slice> slices, size_t most_depth) {
  fill_first_row(slices, most_depth);
  ExtraRows extra(most_depth);
  for (Slice& slice : slices) {
    if (slice.row == kLeftOver) extra.place(slice);
  }
  return extra.rows();
}

}  // namespace kernlane
