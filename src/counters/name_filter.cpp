#include "counters/name_filter.h"

#include <re2/re2.h>

#include <algorithm>
#include <sstream>

namespace kernlane::counters {

NameFilter::NameFilter(const std::optional<std::string>& pattern,
                       const std::vector<std::string>& phrases) {
  if (pattern) pattern_ = std::make_shared<RE2>(*pattern, RE2::Quiet);
  RE2::Options as_word(RE2::Quiet);
  as_word.set_literal(true);
  as_word.set_case_sensitive(false);
  for (const std::string& phrase : phrases) {
    std::istringstream words(phrase);
    for (std::string word; words >> word;) words_.push_back(std::make_shared<RE2>(word, as_word));
  }
}

bool NameFilter::passes(std::string_view name, std::string_view category,
                        std::string_view description) const {
  const auto is_in = [](std::string_view text, const RE2& pattern) {
    return RE2::PartialMatch({text.data(), text.size()}, pattern);
  };
  if (pattern_ != nullptr && !is_in(name, *pattern_) && !is_in(category, *pattern_)) return false;
  return std::ranges::all_of(
      words_, [&](const auto& word) { return is_in(name, *word) || is_in(description, *word); });
}

}  // namespace kernlane::counters
