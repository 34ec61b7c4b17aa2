#include "analysis/tally.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/duration_counts.h"
#include "base/bit_packing.h"
#include "base/parallel.h"

namespace kernlane {

namespace {

GroupBy applicable(GroupBy by, Tally::Of places) {
  const bool on_gpu = places == Tally::Of::kStreams;
  return {by.process, by.thread && places == Tally::Of::kThreads, by.device && on_gpu,
          by.stream && on_gpu};
}

}  // namespace

Tally::Tally(const Scope& scope, Of places) : Tally(scope, applicable(scope.question.by, places)) {
  is_grouped_on_request_ = true;
}

Tally::Tally(const Scope& scope, GroupBy by) : scope_(scope), by_(by) {
  // The numbers of threads, devices and streams mean something only within their process.
  by_.device = by_.device || by_.stream;
  by_.process = by_.process || by_.thread || by_.device;
}

size_t Tally::find_group(Subject subject, Place place) {
  const Place kept = kept_of(place);
  const auto [entry, is_new] =
      numbers_.try_emplace({subject.name.value, subject.first, subject.second, kept.process.value,
                            kept.thread.value, kept.device.value, kept.stream.value},
                           groups_.size());
  if (is_new) {
    groups_.push_back({subject, kept, groups_.size(), {}, 0});
    durations_.emplace_back();
  }
  if (subject.name.valid()) {
    entry_for(recent_, subject.name.value) = {static_cast<uint32_t>(entry->second), subject.first,
                                              subject.second};
  }
  return entry->second;
}

void Tally::compact() {
  constexpr size_t kFewestWorthPacking = 16;
  // In short runs, an outlier widens few of them.
  constexpr size_t kLongestRun = 512;
  compacted_.resize(durations_.size());
  for (size_t number = 0; number < durations_.size(); ++number) {
    const std::span<const Nanos> all = durations_[number];
    if (all.size() < kFewestWorthPacking) continue;
    for (size_t first = 0; first < all.size(); first += kLongestRun)
      pack_run(all.subspan(first, std::min(kLongestRun, all.size() - first)), compacted_[number]);
    durations_[number].clear();
  }
}

std::vector<Tally::Group> Tally::finish() {
  parallel_for(groups_.size(), [&](size_t number) {
    if (number < compacted_.size()) {
      Buffer<Nanos> all;
      unpack_runs(std::exchange(compacted_[number], {}), all);
      all.append(durations_[number]);
      std::swap(all, durations_[number]);
    }
    if (scope_.question.is_for_part && !by_.process)
      groups_[number].packed_durations = DurationCounts::pack(durations_[number]);
    groups_[number].statistics = statistics_of(durations_[number]);
    durations_[number] = {};
  });

  const auto place_order = [&](const Group& group) {
    const Place& place = group.place;
    // File by file, as when the files are read one by one.
    const SourceId source =
        place.process.valid() ? scope_.trace.processes.source[place.process] : SourceId{};
    return std::tuple(source, place.process, scope_.ordinal(place.device),
                      scope_.stream_number(place.stream), place.stream, scope_.tid(place.thread));
  };
  const auto tie_order = [&](const Group& group) {
    return std::tuple(scope_.trace.strings[group.subject.name], group.subject.first,
                      group.subject.second, group.number);
  };
  std::ranges::sort(groups_, [&](const Group& a, const Group& b) {
    if (by_.process && place_order(a) != place_order(b)) return place_order(a) < place_order(b);
    if (a.statistics.total != b.statistics.total) return a.statistics.total > b.statistics.total;
    return tie_order(a) < tie_order(b);
  });

  for (auto first = groups_.begin(); first != groups_.end();) {
    const auto end = std::find_if(first, groups_.end(), [&](const Group& group) {
      return place_order(group) != place_order(*first);
    });
    double total = 0;
    for (const Group& group : std::span(first, end))
      total += static_cast<double>(group.statistics.total);
    for (Group& group : std::span(first, end)) {
      group.percent = total > 0 ? 100 * static_cast<double>(group.statistics.total) / total : 0;
    }
    first = end;
  }
  return std::move(groups_);
}

ResultTable Tally::make_table(std::string key, std::string title, std::string empty_reason) const {
  ResultTable table;
  table.key = std::move(key);
  table.title = std::move(title);
  table.empty_reason = std::move(empty_reason);
  if (by_.process) table.add_fields({process_field(scope_), origin_field(scope_)});
  if (by_.thread) table.add_fields({{"thread", "Thread", Unit::kId}});
  if (by_.device) table.add_fields({{"device", "GPU", Unit::kId}});
  if (by_.stream) table.add_fields({{"stream", "Stream", Unit::kId}});
  if (is_grouped_on_request_) table.group_fields = table.fields.size();
  return table;
}

void Tally::add_place(ResultTable& table, const Place& place) const {
  if (by_.process) table.add_cells({scope_.pid(place.process), scope_.origin(place.process)});
  if (by_.thread) table.add_cells({scope_.tid(place.thread)});
  if (by_.device) table.add_cells({scope_.ordinal(place.device)});
  if (by_.stream) table.add_cells({scope_.stream_number(place.stream)});
}

void add_statistics_fields(ResultTable& table) {
  table.add_fields({{"calls", "Calls", Unit::kCount},
                    {"total_ns", "Total", Unit::kNanos},
                    {"percent", "Share", Unit::kShare},
                    {"avg_ns", "Avg", Unit::kNanos, Priority::kHigh},
                    {"median_ns", "Median", Unit::kNanos, Priority::kLowest},
                    {"min_ns", "Min", Unit::kNanos, Priority::kLow},
                    {"max_ns", "Max", Unit::kNanos, Priority::kMedium},
                    {"stddev_ns", "StdDev", Unit::kNanos, Priority::kLowest}});
}

void add_statistics(ResultTable& table, const Tally::Group& group) {
  const Statistics& s = group.statistics;
  const Cell median =
      group.packed_durations.empty() ? Cell{s.median} : table.keep(group.packed_durations);
  table.add_cells({s.count, s.total, group.percent, s.mean, median, s.min, s.max, s.stddev});
}

ResultTable plain_table(const Scope& scope, Tally& tally, std::string key, std::string title,
                        std::string empty_reason) {
  ResultTable table = tally.make_table(std::move(key), std::move(title), std::move(empty_reason));
  table.add_fields({{"name", "Name", Unit::kLabel}});
  add_statistics_fields(table);
  for (const Tally::Group& group : tally.finish()) {
    tally.add_place(table, group.place);
    table.add_cells({scope.text(group.subject.name)});
    add_statistics(table, group);
  }
  return table;
}

}  // namespace kernlane
