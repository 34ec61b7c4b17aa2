#include "model/string_pool.h"

namespace kernlane {

StringId StringPool::intern(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const StringId id = StringId::at(texts_.size());
  texts_.emplace_back(storage_.emplace_back(text));
  ids_.emplace(texts_.back(), id);
  return id;
}

}  // namespace kernlane
