#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "counters/catalogue.h"

namespace kernlane::counters {

// Looks names up on one chip or, before the program has started and shown its GPU, on any.
class ChipSearch {
 public:
  // An empty `chip` stands for all.
  ChipSearch(const CuptiLibrary& cupti, const std::string& chip, Profiler profiler);

  // Of a name with its suffix, on the first chip that has it.
  std::optional<MetricProperties> properties(const std::string& name);
  // A base name with its usual suffix, and any other name as it is.
  std::string completed(const std::string& name);
  // The chip that has the most of these names.
  const Catalogue& best_for(std::span<const std::string> names);
  // What a name that no chip has may stand for: its base with each suffix if the base is good, and
  // otherwise each base with its suffix.
  std::set<std::string> candidates_for(const std::string& name);

 private:
  // Opens chips only as far as is needed. Null past the last.
  const Catalogue* catalogue(size_t index);

  const CuptiLibrary& cupti_;
  Profiler profiler_;
  std::vector<std::string> unopened_;
  std::vector<Catalogue> catalogues_;
};

}  // namespace kernlane::counters
