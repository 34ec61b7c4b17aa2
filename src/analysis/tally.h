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

  // Returns the number of the group, counted from 0, for reports that keep more about it.
  size_t add(Subject subject, Place place, Nanos duration) {
    // Neighbouring records mostly belong to one group.
    if (last_durations_ == nullptr || subject != last_subject_ ||
        (by_.process && place != last_place_))
      choose_group(subject, place);
    last_durations_->push_back(duration);
    return last_number_;
  }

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
  void choose_group(Subject subject, Place place);

  const Scope& scope_;
  GroupBy by_;
  bool is_grouped_on_request_ = false;
  tsl::robin_map<Key<7>, size_t, KeyHash> numbers_;
  std::vector<Group> groups_;
  std::vector<Buffer<Nanos>> durations_;
  Subject last_subject_;
  Place last_place_;
  size_t last_number_ = 0;
  Buffer<Nanos>* last_durations_ = nullptr;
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
