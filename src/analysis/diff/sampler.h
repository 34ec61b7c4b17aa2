#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/diff/measures.h"

namespace kernlane {

using SubjectId = Id<struct SubjectTag>;
using SlotId = Id<struct SlotTag>;

// Sums times by subject and slot, a slot being a step or a whole run, and gives each subject's mean
// over the slots.
class Sampler {
 public:
  // Slots are numbered through one series after another, such as the steps of each process.
  explicit Sampler(std::vector<size_t> series_lengths) : lengths_(std::move(series_lengths)) {}

  // The name must outlive the sampler.
  SubjectId subject(SubjectKind kind, std::string_view name);
  void add(SubjectId subject, SlotId slot, Nanos time) {
    entries_.push_back({subject, slot, time});
  }

  // The sum of the series' means, over `divisor`. Ranks move in lockstep, so series are not taken
  // for independent: their errors add up in full. Each kind's total comes with them.
  std::vector<Measure> finish(size_t divisor);

 private:
  struct Entry {
    SubjectId subject;
    SlotId slot;
    Nanos time;
  };

  SubjectId find_or_add(SubjectKind kind, std::string_view name, SubjectId total);
  // Returns where the entries of each slot end.
  std::vector<size_t> sort_by_slot();

  std::vector<size_t> lengths_;
  std::map<std::pair<SubjectKind, std::string_view>, SubjectId> subjects_;
  std::vector<Measure> measures_;
  std::vector<SubjectId> totals_;  // That each subject counts in, if any.
  Buffer<Entry> entries_;
};

}  // namespace kernlane
