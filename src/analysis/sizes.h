#pragma once

#include <algorithm>

#include "base/time.h"
#include "result/table.h"

namespace kernlane {

// The bytes that the records of a group moved.
class Sizes {
 public:
  void add(int64_t bytes) {
    total_ = saturating_add(total_, bytes);
    min_ = std::min(min_, bytes);
    max_ = std::max(max_, bytes);
    ++count_;
  }

  static void add_fields(ResultTable& table) {
    table.add_fields({{"total_bytes", "Size", Unit::kBytes, Priority::kVital},
                      {"avg_bytes", "Avg size", Unit::kBytes, Priority::kHigh},
                      {"min_bytes", "Min size", Unit::kBytes, Priority::kLow},
                      {"max_bytes", "Max size", Unit::kBytes, Priority::kLow},
                      {"bytes_per_second", "Bandwidth", Unit::kBandwidth, Priority::kVital}});
  }

  // `duration` is the time that moving them took, or 0 if it is not known.
  void add_cells(ResultTable& table, Nanos duration) const {
    if (count_ == 0) return table.add_cells({{}, {}, {}, {}, {}});
    const auto total = static_cast<double>(total_);
    table.add_cells({total_, total / static_cast<double>(count_), min_, max_,
                     duration > 0 ? Cell{total * 1e9 / static_cast<double>(duration)} : Cell{}});
  }

 private:
  int64_t count_ = 0;
  int64_t total_ = 0;
  int64_t min_ = INT64_MAX;
  int64_t max_ = 0;
};

}  // namespace kernlane
