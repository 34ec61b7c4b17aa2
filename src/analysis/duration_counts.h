#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/statistics.h"
#include "base/key_map.h"
#include "base/time.h"

namespace kernlane {

// How often each duration occurred. It gives exact statistics over any number of files, and grows
// only with the number of distinct durations.
class DurationCounts {
 public:
  // The counts of some durations as bytes, which a table's cell can carry.
  static std::string pack(std::span<const Nanos> durations);

  void add(std::string_view packed);
  Statistics statistics() const;

 private:
  tsl::robin_map<Nanos, int64_t, KeyHash> counts_;
};

}  // namespace kernlane
