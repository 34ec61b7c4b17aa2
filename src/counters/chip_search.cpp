#include "counters/chip_search.h"

#include <algorithm>

namespace kernlane::counters {

ChipSearch::ChipSearch(const CuptiLibrary& cupti, const std::string& chip, Profiler profiler)
    : cupti_(cupti), profiler_(profiler) {
  if (chip.empty()) unopened_ = list_chips(cupti);
  // They are opened from the back. A common chip goes there, so that few others need opening.
  constexpr std::string_view kUsualChip = "GH100";
  std::ranges::stable_partition(unopened_, [&](const auto& name) { return name != kUsualChip; });
  catalogues_.reserve(unopened_.size() + 1);
  if (!chip.empty()) catalogues_.push_back(Catalogue::require(cupti, chip, profiler));
}

const Catalogue* ChipSearch::catalogue(size_t index) {
  for (; index >= catalogues_.size() && !unopened_.empty(); unopened_.pop_back()) {
    if (std::optional<Catalogue> next = Catalogue::open(cupti_, unopened_.back(), profiler_))
      catalogues_.push_back(std::move(*next));
  }
  return index < catalogues_.size() ? &catalogues_[index] : nullptr;
}

std::optional<MetricProperties> ChipSearch::properties(const std::string& name) {
  // From release 13 on CUPTI describes a base name too, though it cannot collect one.
  if (base_of(name) == name) return std::nullopt;
  for (size_t index = 0; const Catalogue* chip = catalogue(index); ++index) {
    if (auto found = chip->properties(name)) return found;
  }
  return std::nullopt;
}

std::string ChipSearch::completed(const std::string& name) {
  if (base_of(name) != name) return name;
  for (size_t index = 0; const Catalogue* chip = catalogue(index); ++index) {
    for (const BaseMetric& metric : chip->base_metrics()) {
      if (metric.name == name) return name + std::string(usual_suffix(metric.type));
    }
  }
  return name;
}

const Catalogue& ChipSearch::best_for(std::span<const std::string> names) {
  size_t best = 0;
  size_t most = 0;
  for (size_t index = 0; most < names.size() && catalogue(index) != nullptr; ++index) {
    if (const size_t count = catalogues_[index].known_among(names).size(); count > most) {
      best = index;
      most = count;
    }
  }
  return catalogues_.at(best);
}

std::set<std::string> ChipSearch::candidates_for(const std::string& name) {
  const std::string_view base = base_of(name);
  const std::string suffix = name.substr(base.size());
  std::set<std::string> names;
  for (size_t index = 0; const Catalogue* chip = catalogue(index); ++index) {
    for (const BaseMetric& metric : chip->base_metrics()) {
      if (metric.name != base) {
        names.insert(metric.name + suffix);
        continue;
      }
      names.clear();
      for (const std::string& other : chip->suffixes(metric)) names.insert(metric.name + other);
      return names;
    }
  }
  return names;
}

}  // namespace kernlane::counters
