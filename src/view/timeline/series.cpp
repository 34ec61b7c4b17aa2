#include "view/timeline/series.h"

#include "base/search.h"

namespace kernlane::timeline {
namespace {

using Point = CounterTrack::Point;

Series::Extremes joined(Series::Extremes one, Series::Extremes other) {
  return {std::min(one.least, other.least), std::max(one.most, other.most)};
}

}  // namespace

Series::Series(std::vector<Point> points) : points_(std::move(points)), tree_(points_.size()) {
  for (size_t index = tree_.size() - 1; index > 0; --index)
    tree_[index] = joined(node(2 * index), node((2 * index) + 1));
}

Series::Extremes Series::node(size_t index) const {
  if (index < tree_.size()) return tree_[index];
  const double value = points_[index - tree_.size()].value;
  return {value, value};
}

Series::Extremes Series::extremes_of(size_t first, size_t end) const {
  Extremes found = node(first + tree_.size());
  for (first += tree_.size(), end += tree_.size(); first < end; first /= 2, end /= 2) {
    if (first % 2 == 1) found = joined(found, node(first++));
    if (end % 2 == 1) found = joined(found, node(--end));
  }
  return found;
}

std::vector<Series::Reading> Series::readings(const Grid& grid) const {
  const std::span points(points_);
  size_t first = partition_near(points, 0, [&](Point point) { return point.time < grid.start; });
  if (first > 0) --first;
  std::vector<Reading> found;
  while (first < points.size() && points[first].time < grid.end()) {
    const Nanos bucket = points[first].time >> grid.scale;
    const size_t end = partition_near(
        points, first, [&](Point point) { return point.time >> grid.scale <= bucket; });
    found.push_back({points[first].time, extremes_of(first, end), points[end - 1].value});
    first = end;
  }
  return found;
}

}  // namespace kernlane::timeline
