#include "record/launcher/stack_rows.h"

#include <utility>

#include "base/bytes.h"
#include "model/meta.h"

namespace kernlane::record {

void StackRows::add_object(const wire::LoadedObject& place, std::string_view path) {
  // Another file where one was unloaded gives old addresses a new meaning.
  for (auto old = objects_.upper_bound(place.first);
       old != objects_.end() && old->second.place.first < place.end;) {
    if (old->second.path != path) known_stacks_.clear();
    old = objects_.erase(old);
  }
  objects_[place.end] = {place, std::string(path)};
}

void StackRows::add_stack(uint32_t correlation, std::string_view addresses) {
  constexpr size_t kMostKnownStacks = 10'000;
  // The driver call inside a runtime call has the same id, and adds only CUDA's own frames.
  if (std::exchange(last_correlation_, correlation) == correlation) return;
  if (known_stacks_.size() == kMostKnownStacks) known_stacks_.clear();
  const auto [entry, is_new] = known_stacks_.try_emplace(std::string(addresses), stack_count_);
  if (is_new) add_frames(stack_count_++, addresses);
  writer_.add(meta::CallStack{correlation, entry->second});
}

void StackRows::add_frames(uint32_t stack, std::string_view addresses) {
  for (uint32_t depth = 0; addresses.size() >= sizeof(uint64_t); ++depth) {
    // A return address is past the call, and may already be on the next line.
    const uint64_t address = load_little<uint64_t>(addresses.data()) - 1;
    addresses.remove_prefix(sizeof address);
    const auto found = objects_.upper_bound(address);
    if (found == objects_.end() || address < found->second.place.first) {
      writer_.add(meta::StackFrame{stack, depth, "", address});
      continue;
    }
    const Object& object = found->second;
    writer_.add(meta::StackFrame{stack, depth, object.path, address - object.place.base});
    wanted_[object.path].insert(address - object.place.base);
  }
}

}  // namespace kernlane::record
