#include "formats/nvprof/callback_ids.h"

#include <map>
#include <string>

#include "model/names.h"

namespace kernlane::nvprof {

std::optional<Callback> find_callback(std::string_view name) {
  static const auto callbacks = [] {
    // Well past both lists. An id without a name is called by its number, and so comes back too.
    constexpr uint32_t kIdLimit = 2048;
    std::map<std::string, Callback, std::less<>> by_name;
    for (const ApiKind kind : {ApiKind::kRuntime, ApiKind::kDriver}) {
      for (uint32_t id = 1; id < kIdLimit; ++id)
        by_name.try_emplace(api_call_name(kind, id), Callback{kind, id});
    }
    return by_name;
  }();
  const auto found = callbacks.find(without_api_suffixes(name));
  return found == callbacks.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace kernlane::nvprof
