#pragma once

#include <vector>

#include "analysis/scope.h"
#include "analysis/statistics.h"
#include "base/key_map.h"

namespace kernlane {

struct Place {
  ProcessId process;
  ThreadId thread;
  DeviceId device;
  StreamId stream;
  bool operator==(const Place&) const = default;
};

// Groups durations by name, and by place as far as the question asks: the common ground of every
// report with calls, total, percent, average, median, minimum, maximum and deviation.
class Tally {
 public:
  // What a group is of. The meaning of `first` and `second` is the report's own.
  struct Subject {
    StringId name;
    uint32_t first = 0;
    uint32_t second = 0;
    bool operator==(const Subject&) const = default;
  };
  struct Group {
    Subject subject;
    Place place;
    size_t number;  // As add() gave it.
    Statistics statistics;
    double percent;  // Of the total of its place.
    // For Question::is_for_part: DurationCounts, which then stand in the median's cell.
    std::string packed_durations;
  };

  // What its records have a place in. The rest of the question's grouping does not apply to them.
  enum class Of : uint8_t { kStreams, kThreads, kProcesses };

  Tally(const Scope& scope, Of places);
  // Grouped so whatever the question is.
  Tally(const Scope& scope, GroupBy by);

  // The number of a group, counted from 0, for reports that keep more about it. The group must get
  // a duration before finish().
  size_t group_of(Subject subject, Place place) {
    // A name nearly always belongs to the group that it belonged to last.
    if (subject.name.value < recent_.size()) {
      const Recent& recent = recent_[subject.name.value];
      if (recent.number != Recent::kNone && recent.first == subject.first &&
          recent.second == subject.second &&
          (!by_.process || groups_[recent.number].place == kept_of(place)))
        return recent.number;
    }
    return find_group(subject, place);
  }
  size_t add(Subject subject, Place place, Nanos duration) {
    const size_t group = group_of(subject, place);
    add_to(group, duration);
    return group;
  }
  void add_to(size_t group, Nanos duration) { durations_[group].push_back(duration); }
  // Packs the durations so far, for a tally that will get many more.
  void compact();

  Place place_of(GpuOpId op) const {
    if (!by_.process) return {};
    const GpuOps& ops = scope_.trace.gpu_ops;
    return {scope_.trace.devices.process[ops.device[op]],
            {},
            ops.device[op],
            by_.stream ? ops.stream[op] : StreamId{}};
  }
  Place place_of(ThreadId thread) const {
    return by_.process ? Place{scope_.trace.threads.process[thread], thread, {}, {}} : Place{};
  }

  // By place, then largest total first.
  std::vector<Group> finish();

  // A table that starts with the columns of the place.
  ResultTable make_table(std::string key, std::string title, std::string empty_reason) const;
  void add_place(ResultTable& table, const Place& place) const;

 private:
  struct Recent {
    static constexpr uint32_t kNone = UINT32_MAX;
    uint32_t number = kNone;
    uint32_t first = 0;
    uint32_t second = 0;
  };

  Place kept_of(Place place) const {
    return {by_.process ? place.process : ProcessId{}, by_.thread ? place.thread : ThreadId{},
            by_.device ? place.device : DeviceId{}, by_.stream ? place.stream : StreamId{}};
  }
  size_t find_group(Subject subject, Place place);

  const Scope& scope_;
  GroupBy by_;
  bool is_grouped_on_request_ = false;
  tsl::robin_map<Key<7>, size_t, KeyHash> numbers_;
  std::vector<Group> groups_;
  std::vector<Buffer<Nanos>> durations_;
  std::vector<std::string> compacted_;  // Each group's earlier durations.
  std::vector<Recent> recent_;          // By name.
};

// The entry for a group in a vector that a report keeps beside the tally.
template <class T>
T& entry_for(std::vector<T>& entries, size_t group) {
  if (group >= entries.size()) entries.resize(group + 1);
  return entries[group];
}

void add_statistics_fields(ResultTable& table);
void add_statistics(ResultTable& table, const Tally::Group& group);

// A whole report of places, names and statistics.
ResultTable plain_table(const Scope& scope, Tally& tally, std::string key, std::string title,
                        std::string empty_reason);

}  // namespace kernlane
