#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/key_map.h"

namespace kernlane::nsys {

// A global id is a machine in 16 bits, a process in 24 and a thread in 24.
inline constexpr int kIdBits = 24;
inline constexpr uint32_t kIdMask = (1U << kIdBits) - 1;

inline int64_t thread_of(int64_t global_id) { return global_id & kIdMask; }

// The processes that have records. An export also lists every other process of the host.
class ProcessIds {
 public:
  // The pid, unless a process of another machine has taken it.
  uint32_t of(int64_t global_id) {
    const uint64_t key = static_cast<uint64_t>(global_id) >> kIdBits;
    return recent_.get(key, [&] { return add(key); });
  }
  std::optional<uint32_t> find(int64_t global_id) const;
  // For the tables that give a pid and no machine.
  std::vector<uint32_t> with_pid(int64_t pid) const;

 private:
  uint32_t add(uint64_t key);

  KeyMap<uint64_t, uint32_t> recent_;
  std::map<uint64_t, uint32_t> ids_;
  std::set<uint32_t> taken_;
};

}  // namespace kernlane::nsys
