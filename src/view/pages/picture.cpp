// Chooses what the report's picture of the timeline shows.

#include <fmt/core.h>

#include <map>

#include "render/svg/charts.h"
#include "view/pages/pages.h"
#include "view/timeline/index.h"

namespace kernlane::pages {
namespace {

using namespace timeline;

constexpr size_t kMostRows = 48;
constexpr uint32_t kMostRowsEach = 5;
constexpr size_t kBuckets = 1600;

// By track, how many of its lanes are drawn. Groups take turns, each with its fullest track first,
// so that no GPU is crowded out by a process of many threads.
std::vector<uint32_t> share_rows(const Index& index, TimeSpan window) {
  const auto tracks = index.tracks();
  std::multimap<size_t, size_t> by_turn;
  for (const Group& group : index.groups()) {
    if (!index.scope.has_process(group.process)) continue;
    std::vector<size_t> fullest = group.tracks;
    std::erase_if(fullest, [&](size_t track) {
      return index.lane(tracks[track].first_lane).within(window).empty();
    });
    std::ranges::stable_sort(fullest, std::greater{}, [&](size_t track) {
      return std::pair(tracks[track].table == SliceTable::kGpuOps, tracks[track].records);
    });
    for (size_t turn = 0; turn < fullest.size(); ++turn) by_turn.emplace(turn, fullest[turn]);
  }
  std::vector<uint32_t> rows(tracks.size());
  size_t left = kMostRows;
  for (uint32_t depth = 0; depth < kMostRowsEach; ++depth) {
    for (const auto& [turn, track] : by_turn) {
      if (left == 0 || tracks[track].lanes <= depth) continue;
      ++rows[track];
      --left;
    }
  }
  return rows;
}

ResultTable picture_table(const Index& index, TimeSpan window) {
  const Scope& scope = index.scope;
  const std::vector<uint32_t> rows = share_rows(index, window);
  const Grid grid = Grid::covering(window, kBuckets);
  ResultTable table;
  table.add_fields({{"group"},
                    {"title"},
                    {"track"},
                    {"label"},
                    {"row"},
                    {"kind"},
                    {"name"},
                    {"start_ns"},
                    {"end_ns"},
                    {"count"},
                    {"busy_ns"}});
  size_t drawn = 0;
  for (const Group& group : index.groups()) {
    for (const size_t number : group.tracks) {
      const LaneTrack& track = index.tracks()[number];
      const Cell label =
          table.keep(track.head.name + (track.table == SliceTable::kApiCalls ? " API" : ""));
      for (uint32_t lane = track.first_lane.value; lane < track.first_lane.value + rows[number];
           ++lane) {
        ++drawn;
        for (const Fold& fold : index.lane(LaneId{lane}).folds(grid)) {
          if (fold.time.clipped_to(window).empty()) continue;
          const RecordRef record{track.table, fold.longest};
          table.add_cells({int64_t{&group - index.groups().data()}, group.title,
                           static_cast<int64_t>(number), label, int64_t{lane},
                           index.kind_of(record), scope.text(index.name_of(record)),
                           scope.instant(fold.time.start), scope.instant(fold.time.end),
                           int64_t{fold.count}, fold.busy});
        }
      }
    }
  }
  if (drawn < index.lane_count()) {
    table.notes.push_back(fmt::format("{} of {} rows. `kernlane view` shows them all, at any zoom.",
                                      drawn, index.lane_count()));
  }
  return table;
}

}  // namespace

void write_picture(Markup& out, const Scope& scope, const ResultTable& diagnosis) {
  const TimeSpan window = scope.span();
  if (window.duration() == 0) return;
  const Index index(scope);
  const ResultTable slices = picture_table(index, window);
  if (slices.row_count() == 0) return;
  write_panel(out, {"timeline", "Timeline", true}, [&] {
    draw_timeline(out, slices, window.shifted(-scope.trace.span.start), diagnosis);
    write_notes(out, slices.notes);
  });
}

}  // namespace kernlane::pages
