#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace kernlane {

// Holds each distinct text once. Views into it stay valid as it grows.
class StringPool {
 public:
  StringPool() = default;
  StringPool(StringPool&&) noexcept = default;
  StringPool& operator=(StringPool&&) noexcept = default;
  StringPool(const StringPool&) = delete;
  StringPool& operator=(const StringPool&) = delete;
  ~StringPool() = default;

  StringId intern(std::string_view text);
  // Empty for the id "none".
  std::string_view operator[](StringId id) const {
    return id.valid() ? texts_[id.value] : std::string_view("");
  }
  bool contains(std::string_view text) const { return ids_.count(text) != 0; }
  size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> storage_;
  std::vector<std::string_view> texts_;
  tsl::robin_map<std::string_view, StringId> ids_;
};

}  // namespace kernlane
