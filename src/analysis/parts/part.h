#pragma once

// Some analyses take a job's files one at a time. Each file is boiled down to a Part, in whichever
// process reads it, and the parts are joined.

#include <optional>
#include <string>
#include <vector>

#include "analysis/parts/table_join.h"
#include "analysis/ranks/breakdown.h"
#include "analysis/ranks/meetings.h"
#include "analysis/summary.h"
#include "model/ranks/outline.h"

namespace kernlane {

enum class Topic : uint8_t { kSummary, kBreakdown, kRanks, kCollectives };

// Nothing for a report that needs the whole trace at once.
std::optional<Topic> topic_of_report(std::string_view name);

inline bool compares_ranks(Topic topic) {
  return topic == Topic::kRanks || topic == Topic::kCollectives;
}

// What is asked of each file.
struct Order {
  Topic topic = Topic::kSummary;
  Question question;
  // Only the outline and the lanes are wanted.
  bool is_survey = false;

  // The rest is what a file cannot know by itself, and an earlier pass over all of them found.
  ClockShifts lent_base_times;
  ClockShifts alignment;
  TimeSpan span;
  bool is_name_known = false;  // --name is a name of some file, and so no pattern.
};

// Its ids count within its own file.
struct Part {
  Outline outline;
  int64_t events = 0;
  std::vector<std::string> unmatched_filters;
  bool knows_name = false;
  std::vector<Breakdown> breakdowns;
  Traffic traffic;
  RunFacts run;
  std::vector<TablePart> sections;
};

Needs needs_of(const Order& order);
// `trace` is one file's, loaded with needs_of() and `packed`, which can be null.
Part boil_down(Trace& trace, PackedEvents* packed, const Order& order);

// Its GPU operations, API calls and ranges.
int64_t count_events(const Trace& trace, const PackedEvents* packed = nullptr);

}  // namespace kernlane
