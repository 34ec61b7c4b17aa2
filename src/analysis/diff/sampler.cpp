#include "analysis/diff/sampler.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kernlane {
namespace {

// The subjects of one series. Most are absent from most slots, so only those seen are visited.
class SeriesSums {
 public:
  explicit SeriesSums(size_t subjects) : sums_(subjects) {}

  void add(SubjectId subject, Nanos time) {
    Sums& sums = sums_[subject.value];
    if (sums.calls++ == 0) in_series_.push_back(subject);
    if (!std::exchange(sums.is_in_slot, true)) in_slot_.push_back(subject);
    sums.slot_time += static_cast<double>(time);
  }

  void end_slot() {
    for (const SubjectId subject : in_slot_) {
      Sums& sums = sums_[subject.value];
      sums.spread.add(std::exchange(sums.slot_time, 0));
      sums.is_in_slot = false;
    }
    in_slot_.clear();
  }

  void end_series(size_t slots, double weight, std::span<Measure> measures) {
    for (const SubjectId subject : in_series_) {
      Sums sums = std::exchange(sums_[subject.value], {});
      sums.spread.pad_to(slots);
      Measure& measure = measures[subject.value];
      measure.time.mean += weight * sums.spread.mean();
      measure.time.error += weight * std::sqrt(sums.spread.variance() / static_cast<double>(slots));
      measure.time.steps = measure.time.steps == 0 ? slots : std::min(measure.time.steps, slots);
      measure.calls += weight * static_cast<double>(sums.calls) / static_cast<double>(slots);
    }
    in_series_.clear();
  }

 private:
  struct Sums {
    Spread spread;
    double slot_time = 0;
    size_t calls = 0;
    bool is_in_slot = false;
  };
  std::vector<Sums> sums_;
  std::vector<SubjectId> in_slot_;
  std::vector<SubjectId> in_series_;
};

std::string_view total_name(SubjectKind kind) {
  if (kind == SubjectKind::kApi) return total::kApi;
  if (kind == SubjectKind::kRange) return total::kRanges;
  return kind == SubjectKind::kLayer ? total::kLayers : total::kGpu;
}

}  // namespace

SubjectId Sampler::find_or_add(SubjectKind kind, std::string_view name, SubjectId total) {
  const auto [place, is_new] = subjects_.try_emplace({kind, name}, SubjectId::at(measures_.size()));
  if (is_new) {
    measures_.push_back({kind, std::string(name)});
    totals_.push_back(total);
  }
  return place->second;
}

SubjectId Sampler::subject(SubjectKind kind, std::string_view name) {
  const bool is_total = kind == SubjectKind::kTotal;
  return find_or_add(
      kind, name, is_total ? SubjectId{} : find_or_add(SubjectKind::kTotal, total_name(kind), {}));
}

std::vector<size_t> Sampler::sort_by_slot() {
  std::vector<size_t> ends(std::reduce(lengths_.begin(), lengths_.end()), 0);
  for (const Entry& entry : entries_) ++ends[entry.slot.value];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  Buffer<Entry> sorted;
  sorted.resize(entries_.size());
  for (const Entry& entry : entries_) sorted[ends[entry.slot.value]++] = entry;
  entries_ = std::move(sorted);
  return ends;
}

std::vector<Measure> Sampler::finish(size_t divisor) {
  const std::vector<size_t> ends = sort_by_slot();
  SeriesSums sums(measures_.size());
  size_t slot = 0;
  size_t next = 0;
  for (const size_t length : lengths_) {
    for (const size_t end_slot = slot + length; slot < end_slot; ++slot) {
      for (; next < ends[slot]; ++next) {
        const Entry& entry = entries_[next];
        sums.add(entry.subject, entry.time);
        if (const SubjectId total = totals_[entry.subject.value]; total.valid())
          sums.add(total, entry.time);
      }
      sums.end_slot();
    }
    sums.end_series(length, 1 / static_cast<double>(divisor), measures_);
  }
  std::erase_if(measures_, [](const Measure& measure) { return measure.calls == 0; });
  return std::move(measures_);
}

}  // namespace kernlane
