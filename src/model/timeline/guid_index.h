#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/key_map.h"

namespace kernlane::timeline {

// A number for each GUID, 0 until it is set. Arm NN counts GUIDs up, so they are kept in small
// pages, and neighbours share a lookup and a cache line.
class GuidIndex {
 public:
  // Valid until the next call.
  uint32_t& operator[](uint64_t guid) {
    const uint64_t page = guid / kPageSize;
    Recent& recent = recent_[page % recent_.size()];
    if (recent.page != page) {
      const auto [entry, is_new] = starts_.try_emplace(page, numbers_.size());
      if (is_new) std::fill_n(numbers_.extend(kPageSize), kPageSize, 0);
      recent = {page, entry->second};
    }
    return numbers_[recent.start + (guid % kPageSize)];
  }

  uint32_t find(uint64_t guid) const {
    const auto entry = starts_.find(guid / kPageSize);
    return entry == starts_.end() ? 0 : numbers_[entry->second + (guid % kPageSize)];
  }

  // Counts the runs of at least `length` GUIDs without a number, from `first` on, unless the number
  // that follows explains them.
  template <class Explains>
  int64_t count_gaps(uint64_t first, uint64_t length, const Explains& explains) const {
    std::vector<std::pair<uint64_t, size_t>> pages(starts_.begin(), starts_.end());
    std::ranges::sort(pages);
    int64_t gaps = 0;
    for (const auto& [page, start] : pages) {
      for (size_t place = 0; place < kPageSize; ++place) {
        const uint64_t guid = (page * kPageSize) + place;
        if (guid <= first || numbers_[start + place] == 0) continue;
        if (guid - first > length && !explains(numbers_[start + place])) ++gaps;
        first = guid;
      }
    }
    return gaps;
  }

 private:
  static constexpr size_t kPageSize = 128;
  struct Recent {
    uint64_t page = UINT64_MAX;
    size_t start = 0;
  };

  tsl::robin_map<uint64_t, size_t, KeyHash> starts_;
  Buffer<uint32_t> numbers_;
  std::array<Recent, 64> recent_;
};

}  // namespace kernlane::timeline
