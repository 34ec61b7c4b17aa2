#include "view/timeline/viewport.h"

#include <fmt/core.h>

#include "base/key_map.h"
#include "view/timeline/timeline.h"

namespace kernlane::timeline {
namespace {

// More than the largest screen needs. They bound a reply's size.
constexpr int64_t kMostBuckets = 16'384;
constexpr size_t kMostRows = 1'500;

// In the order of CriticalPath::Step.
constexpr auto kStepNames =
    std::to_array<std::array<std::string_view, 2>>({{"path-gpu", "GPU"},
                                                    {"path-call", "API"},
                                                    {"path-operator", "Operator or layer"},
                                                    {"path-host", "Host"},
                                                    {"path-latency", "Waiting to start"}});

class ViewportWriter {
 public:
  ViewportWriter(const Timeline& timeline, const view::Request& request)
      : timeline_(timeline),
        index_(timeline.index),
        request_(request),
        grid_(Grid::covering(timeline.span_in(request),
                             static_cast<size_t>(request.integer("buckets", 8, kMostBuckets)))) {
    if (const std::string text = request.optional_text("search").value_or(""); !text.empty())
      matches_ = timeline.matches(text);
    if (request.flag("critical")) path_ = &timeline.critical_path();
  }

  view::Reply write() && {
    json_.object([&] {
      json_.field("start", timeline_.to_page(grid_.start)).field("step", grid_.step());
      write_lanes();
      write_each("counters", "counters", index_.counters().size(),
                 [&](size_t id) { write_readings(index_.counters()[id].series); });
      write_each("usage", "groups", index_.groups().size(),
                 [&](size_t id) { write_usage(index_.groups()[id]); });
      json_.key("path").array([&] { write_path(); });
      const bool wants_hits = matches_ && !request_.has("lanes");
      json_.key("hits").values(wants_hits ? matches_->density(grid_) : std::vector<int64_t>());
      json_.key("names").array([&] {
        for (const auto& name : names_) json_.values(name);
      });
    });
    return view::Reply::json(json_);
  }

 private:
  // A list for each id in the parameter.
  template <class Write>
  void write_each(std::string_view key, std::string_view parameter, size_t count,
                  const Write& write) {
    const std::vector<int64_t> ids =
        request_.integers(parameter, 0, static_cast<int64_t>(count) - 1);
    if (ids.size() > kMostRows)
      view::bad_request(fmt::format("{} takes at most {} numbers", parameter, kMostRows));
    json_.key(key).array([&] {
      for (const int64_t id : ids) json_.array([&] { write(static_cast<size_t>(id)); });
    });
  }

  void write_lanes() {
    write_each("lanes", "lanes", index_.lane_count(),
               [&](size_t id) { write_lane(LaneId::at(id), index_.lane(LaneId::at(id))); });
    const Highlight* marked = matches_ || path_ == nullptr ? matches_.get() : &path_->records();
    write_each("marked", "lanes", index_.lane_count(), [&](size_t id) {
      if (marked != nullptr) write_lane(LaneId::at(id), marked->lane(LaneId::at(id)));
    });
  }

  void write_lane(LaneId id, const Lane& lane) {
    const SliceTable table = index_.track_of(id).table;
    const std::vector<Fold> folds = lane.folds(grid_);
    // In a loop of their own, these reads of a large table wait for memory side by side.
    std::vector<Key<2>> keys;
    keys.reserve(folds.size());
    for (const Fold& fold : folds)
      keys.push_back({static_cast<uint32_t>(table), index_.name_of({table, fold.longest}).value});
    write_folds(folds, [&](size_t fold) {
      return number_of(keys[fold], [&] {
        const RecordRef ref{table, folds[fold].longest};
        return Name{std::string(index_.kind_of(ref)), timeline_.label_of(ref)};
      });
    });
  }

  void write_path() {
    if (path_ == nullptr) return;
    const std::vector<Fold> folds = path_->lane().folds(grid_);
    write_folds(folds, [&](size_t fold) {
      const auto step = static_cast<uint32_t>(path_->step(folds[fold].longest));
      return number_of({kSliceTables, step}, [&] {
        return Name{std::string(kStepNames[step][0]), std::string(kStepNames[step][1])};
      });
    });
  }

  template <class NameOf>
  void write_folds(std::span<const Fold> folds, const NameOf& name_of) {
    Nanos reached = grid_.start;
    for (size_t number = 0; const Fold& fold : folds) {
      json_.value(fold.time.start - reached).value(fold.time.duration()).value(fold.count);
      json_.value(name_of(number++)).value(fold.longest);
      reached = fold.time.end;
    }
  }

  void write_readings(const Series& series) {
    for (const Series::Reading& reading : series.readings(grid_)) {
      json_.value(reading.time - grid_.start).value(reading.extremes.least);
      json_.value(reading.extremes.most).value(reading.last);
    }
  }

  // Only an idle bucket is 0.
  void write_usage(const Group& group) {
    for (const Nanos busy : index_.usage(group, grid_)) {
      const double percent = 100 * static_cast<double>(busy) / static_cast<double>(grid_.step());
      json_.value(busy == 0 ? 0 : std::max(static_cast<int>(percent), 1));
    }
  }

  using Name = std::array<std::string, 2>;  // Its kind and its label.

  template <class Make>
  size_t number_of(Key<2> key, const Make& make) {
    return numbers_.get(key, [&] {
      names_.push_back(make());
      return names_.size() - 1;
    });
  }

  const Timeline& timeline_;
  const Index& index_;
  const view::Request& request_;
  Grid grid_;
  std::shared_ptr<const Highlight> matches_;
  const CriticalPath* path_ = nullptr;
  KeyMap<Key<2>, size_t> numbers_;
  std::vector<Name> names_;
  view::Json json_;
};

}  // namespace

view::Reply reply_viewport(const view::Session& session, const view::Request& request) {
  return ViewportWriter(session.lazy<Timeline>(), request).write();
}

}  // namespace kernlane::timeline
