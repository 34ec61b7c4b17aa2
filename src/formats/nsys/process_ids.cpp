#include "formats/nsys/process_ids.h"

#include "model/event_tables.h"

namespace kernlane::nsys {

uint32_t ProcessIds::add(uint64_t key) {
  // Above every pid, and round, so that the pid can still be read.
  constexpr uint32_t kStep = 100'000'000;
  uint32_t id = static_cast<uint32_t>(key) & kIdMask;
  if (id == 0) return event::kOwnProcess;
  while (id == event::kOwnProcess || !taken_.insert(id).second)
    id += id < event::kOwnProcess - kStep ? kStep : 1;
  return ids_[key] = id;
}

std::optional<uint32_t> ProcessIds::find(int64_t global_id) const {
  const auto found = ids_.find(static_cast<uint64_t>(global_id) >> kIdBits);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<uint32_t> ProcessIds::with_pid(int64_t pid) const {
  std::vector<uint32_t> matches;
  for (const auto& [key, id] : ids_) {
    if (static_cast<int64_t>(key & kIdMask) == pid) matches.push_back(id);
  }
  return matches;
}

}  // namespace kernlane::nsys
