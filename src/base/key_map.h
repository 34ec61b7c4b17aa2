#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace kernlane {

// A key made of a few ids.
template <size_t Parts>
struct Key {
  std::array<uint32_t, Parts> parts;

  // Spelt out, because std::array's comparison calls memcmp, which hot loops cannot afford.
  bool operator==(const Key& other) const {
    uint32_t difference = 0;
    for (size_t part = 0; part < Parts; ++part) difference |= parts[part] ^ other.parts[part];
    return difference == 0;
  }
};

struct KeyHash {
  size_t operator()(uint64_t value) const {
    value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15ULL;
    value = (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9ULL;
    return value ^ (value >> 32);
  }

  template <size_t Parts>
  size_t operator()(const Key<Parts>& key) const {
    uint64_t hash = 0;
    for (const uint32_t part : key.parts) hash = (hash + part) * 0x9e3779b97f4a7c15ULL;
    return (*this)(hash);
  }
};

// Finds or makes the value for a key. Neighbouring records mostly share their key, so the last
// answer is tried first.
template <class KeyType, class Value>
class KeyMap {
 public:
  template <class Make>
  Value get(const KeyType& key, const Make& make) {
    if (has_last_ && key == last_key_) return last_value_;
    const auto found = map_.find(key);
    last_value_ = found != map_.end() ? found->second : map_.emplace(key, make()).first->second;
    last_key_ = key;
    has_last_ = true;
    return last_value_;
  }

  size_t size() const { return map_.size(); }

 private:
  tsl::robin_map<KeyType, Value, KeyHash> map_;
  KeyType last_key_{};
  Value last_value_{};
  bool has_last_ = false;
};

}  // namespace kernlane
