#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace kernlane::counters {

// --name and --search.
class NameFilter {
 public:
  NameFilter(const std::optional<std::string>& pattern, const std::vector<std::string>& phrases);

  // The pattern must match the name or the category. Each word of the phrases must be in the name
  // or the description, in either case.
  bool passes(std::string_view name, std::string_view category, std::string_view description) const;
  bool is_empty() const { return pattern_ == nullptr && words_.empty(); }

 private:
  std::shared_ptr<re2::RE2> pattern_;
  std::vector<std::shared_ptr<re2::RE2>> words_;
};

}  // namespace kernlane::counters
