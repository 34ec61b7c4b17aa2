#include "analysis/steps/range_names.h"

namespace kernlane {

std::string_view without_trailing_number(std::string_view name) {
  const std::string_view bare = name.substr(0, name.find_last_not_of(")]") + 1);
  const std::string_view stem = bare.substr(0, bare.find_last_not_of("0123456789") + 1);
  if (stem.size() == bare.size()) return name;
  return stem.substr(0, stem.find_last_not_of(" #_-:=.,/([") + 1);
}

std::string_view without_operator_numbers(std::string_view name) {
  for (const std::string_view label : {", seq = ", ", stashed seq = ", ", op_id = "})
    name = name.substr(0, name.find(label));
  return name;
}

}  // namespace kernlane
