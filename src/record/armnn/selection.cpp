#include "record/armnn/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/parse.h"

namespace kernlane::record {
namespace {

using armnn::CounterDirectory;
using timeline::Counter;
using Uids = std::set<uint32_t>;

// A name stands for all the cores of its counter, and a number for one.
bool add_matches(const CounterDirectory& directory, std::string_view word, Uids& uids) {
  const std::optional<uint32_t> number = parse_whole<uint32_t>(word);
  bool has_matched = false;
  uint32_t next = 0;  // Counters whose UIDs overlap must not make the work quadratic.
  std::vector<Counter> counters = directory.counters;
  std::ranges::sort(counters, {}, &Counter::uid);
  for (const Counter& counter : counters) {
    if (word == "all" || word == counter.name || word == counter.category) {
      for (next = std::max(next, counter.uid); next <= counter.maxUid; ++next) uids.insert(next);
      has_matched = true;
    } else if (number && counter.uid <= *number && *number <= counter.maxUid) {
      uids.insert(*number);
      has_matched = true;
    }
  }
  return has_matched;
}

// Up to 20.02 a category can name the set for all its counters.
uint32_t set_of(const CounterDirectory& directory, const Counter& counter) {
  if (counter.counterSet != 0) return counter.counterSet;
  const auto category =
      std::ranges::find(directory.categories, counter.category, &timeline::CounterCategory::name);
  return category != directory.categories.end() ? category->counterSet : 0;
}

void check_sets(const CounterDirectory& directory, const Uids& uids,
                std::vector<std::string>& notes) {
  std::map<uint32_t, uint32_t> chosen;
  for (const Counter& counter : directory.counters) {
    const auto first = uids.lower_bound(counter.uid);
    if (first != uids.end() && *first <= counter.maxUid) ++chosen[set_of(directory, counter)];
  }
  for (const timeline::CounterSet& set : directory.sets) {
    if (set.uid == 0 || chosen[set.uid] <= set.count) continue;
    notes.push_back(
        fmt::format("{} counters of the set {} are selected, but only {} can count at once. Give "
                    "--counters fewer of them.",
                    chosen[set.uid], set.name, set.count));
  }
}

}  // namespace

Selection select_counters(const CounterDirectory& directory, const std::vector<std::string>& words,
                          size_t most_uids) {
  Selection selection;
  if (std::ranges::find(words, "none") != words.end()) return selection;
  Uids uids;
  if (words.empty()) add_matches(directory, timeline::kRuntimeCategory, uids);
  for (const std::string& word : words) {
    if (add_matches(directory, word, uids)) continue;
    selection.notes.push_back(fmt::format(
        "No Arm NN counter has the name, category or UID '{}'. `kernlane counters` lists those of "
        "a trace.",
        word));
  }
  // The timeline is checked against this one.
  add_matches(directory, timeline::kInferencesRun, uids);
  if (uids.size() > most_uids) {
    selection.notes.push_back(
        fmt::format("Only the first {} of {} counter UIDs are selected: Arm NN's packets hold no "
                    "more.",
                    most_uids, uids.size()));
    while (uids.size() > most_uids) uids.erase(std::prev(uids.end()));
  }
  check_sets(directory, uids, selection.notes);
  for (const uint32_t uid : uids) selection.uids.push_back(static_cast<uint16_t>(uid));
  return selection;
}

}  // namespace kernlane::record
