#include "analysis/diff/matching.h"

#include <algorithm>
#include <map>
#include <string>

#include "analysis/diff/subject_names.h"

namespace kernlane {
namespace {

// Unless some run has two of them, which shows that they differ.
void join_spellings(std::span<Match* const> spellings) {
  Match& joined = *spellings.front();
  for (size_t run = 0; run < joined.in_run.size(); ++run) {
    const auto is_in_run = [&](const Match* match) { return match->in_run[run] != nullptr; };
    if (std::ranges::count_if(spellings, is_in_run) > 1) return;
  }
  for (Match* other : spellings.subspan(1)) {
    for (size_t run = 0; run < joined.in_run.size(); ++run) {
      if (other->in_run[run] != nullptr) joined.in_run[run] = other->in_run[run];
    }
    if (other->in_run.back() != nullptr) joined.name = other->name;
    other->in_run.clear();
  }
}

}  // namespace

std::vector<Match> match_subjects(std::span<const std::span<const Measure>> runs) {
  std::map<std::pair<SubjectKind, std::string_view>, std::vector<const Measure*>> exact;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const Measure& measure : runs[run]) {
      std::vector<const Measure*>& in_run = exact[{measure.kind, measure.name}];
      in_run.resize(runs.size());
      in_run[run] = &measure;
    }
  }
  std::vector<Match> matches;
  matches.reserve(exact.size());
  for (auto& [subject, in_run] : exact)
    matches.push_back({subject.first, subject.second, std::move(in_run)});

  std::map<std::pair<SubjectKind, std::string>, std::vector<Match*>> loose;
  for (Match& match : matches) {
    if (std::ranges::count(match.in_run, nullptr) != 0)
      loose[{match.kind, loose_name(match.kind, match.name)}].push_back(&match);
  }
  for (const auto& [subject, spellings] : loose) join_spellings(spellings);
  std::erase_if(matches, [](const Match& match) { return match.in_run.empty(); });
  return matches;
}

}  // namespace kernlane
