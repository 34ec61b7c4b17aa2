#include "counters/nearest.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace kernlane::counters {
namespace {

bool is_same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) ==
         std::tolower(static_cast<unsigned char>(right));
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t replaced = diagonal + (is_same_letter(letter, to[at - 1]) ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view misspelt,
                                       const std::set<std::string>& names) {
  constexpr size_t kMost = 3;
  constexpr size_t kLongest = 200;
  // A name that was only cut short counts as this near, however much is missing.
  constexpr size_t kCutShort = 3;
  misspelt = misspelt.substr(0, kLongest);
  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (const std::string& name : names) {
    const size_t distance = edit_distance(misspelt, name);
    const bool holds_it = misspelt.size() > kCutShort && name.find(misspelt) != std::string::npos;
    ranked.emplace_back(holds_it ? std::min(distance, kCutShort) : distance, name);
  }
  std::ranges::stable_sort(
      ranked, {}, [](const auto& entry) { return std::pair(entry.first, entry.second.size()); });
  std::vector<std::string> nearest;
  for (const auto& [distance, name] : ranked) {
    if (nearest.size() == kMost || distance > ranked.front().first + 2) break;
    nearest.emplace_back(name);
  }
  return nearest;
}

}  // namespace kernlane::counters
