#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>

#include "base/key_map.h"

namespace kernlane::api {

// A client, and one of its GUIDs.
using GuidKey = std::pair<uint32_t, uint64_t>;

// Records that never move, by index and by GUID, with the callback that hears of each.
template <class Record>
class GuidTable {
 public:
  using Callback = void (*)(const Record*, void*);

  void set_callback(Callback callback, void* user_data) {
    callback_ = callback;
    user_data_ = user_data;
  }

  size_t size() const { return records_.size(); }
  const Record& operator[](size_t index) const { return records_[index]; }

  // The first record with this key, or null.
  const Record* find(GuidKey key) const {
    if (is_highest(key)) return nullptr;
    if (const auto found = others_.find(key); found != others_.end()) return found->second;
    const Record* found = *std::ranges::lower_bound(ascending_, key, {}, key_of);
    return key_of(found) == key ? found : nullptr;
  }

  void add(const Record& record) {
    const GuidKey key = key_of(&record);
    const Record* stored = &records_.emplace_back(record);
    if (is_highest(key)) {
      ascending_.push_back(stored);
    } else if (find(key) == nullptr) {
      others_.emplace(key, stored);
    }
    if (callback_ != nullptr) callback_(stored, user_data_);
  }

 private:
  struct Hash {
    size_t operator()(GuidKey key) const { return KeyHash()(KeyHash()(key.first) ^ key.second); }
  };

  static GuidKey key_of(const Record* record) { return {record->client, record->guid}; }
  bool is_highest(GuidKey key) const {
    return ascending_.empty() || key > key_of(ascending_.back());
  }

  std::deque<Record> records_;
  // GUIDs are mostly counted up, and then indexing one costs no search and no cache miss.
  std::deque<const Record*> ascending_;
  tsl::robin_map<GuidKey, const Record*, Hash> others_;
  Callback callback_ = nullptr;
  void* user_data_ = nullptr;
};

}  // namespace kernlane::api
