#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "record/wire/counter_records.h"

namespace kernlane::record {

// Joins the parts in which images or cubins cross the ring.
class PartJoiner {
 public:
  // Returns the whole, once its last part has come. One that lacks a part never comes.
  std::optional<std::string> add(const wire::Part& part, std::string_view bytes) {
    std::string& whole = unfinished_[part.id];
    // Two threads may load one cubin at once, and then each part comes twice.
    if (part.offset == whole.size()) whole.append(bytes);
    if (whole.size() < part.whole_bytes && !whole.empty()) return std::nullopt;
    std::string done = std::move(unfinished_.extract(part.id).mapped());
    if (done.size() != part.whole_bytes) return std::nullopt;
    return done;
  }

 private:
  std::map<uint64_t, std::string> unfinished_;
};

// Calls store(part, bytes) for each part as the trace holds it.
template <class Store>
void store_in_parts(std::string_view whole, const Store& store) {
  constexpr size_t kPartBytes = size_t{1} << 20;
  for (uint32_t part = 0; part * kPartBytes < whole.size(); ++part)
    store(part, whole.substr(part * kPartBytes, kPartBytes));
}

}  // namespace kernlane::record
