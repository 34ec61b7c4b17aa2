#pragma once

#include <tsl/robin_map.h>

#include <bitset>
#include <cstdint>

#include "base/key_map.h"

namespace kernlane::armnn {

// Tells a first declaration from a repeat. GUIDs are mostly counted up, so one takes about a bit.
class GuidSet {
 public:
  // Returns whether it is new.
  bool insert(uint64_t guid) {
    auto bit = pages_[guid / kPageSize][guid % kPageSize];
    const bool is_new = !bit;
    bit = true;
    return is_new;
  }

  size_t bytes() const { return pages_.size() * sizeof(Page); }

 private:
  static constexpr size_t kPageSize = 512;
  using Page = std::bitset<kPageSize>;

  tsl::robin_map<uint64_t, Page, KeyHash> pages_;
};

}  // namespace kernlane::armnn
