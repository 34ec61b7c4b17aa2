#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/scope.h"

namespace kernlane {

// A flaw of the program, priced by a replay without it.
struct Finding {
  std::string_view kind;
  std::string title;
  std::string evidence;
  std::string remedy;
  Nanos gain = 0;
  TimeSpan place;       // Its worst instance.
  ProcessId process;    // If nearly all of it lies in one.
  std::string subject;  // The kernel, call or range that has much of it, if one has.
};

// A reason to trust the trace less.
struct Doubt {
  std::string title;
  std::string evidence;
  std::string remedy;
};

struct Diagnosis {
  Nanos span = 0;
  Nanos working = 0;  // From the first launch to the end of the last GPU work.
  std::vector<Doubt> doubts;
  std::vector<Finding> findings;  // The largest gain first.
  std::string verdict;            // What to make of a run without findings.
  std::vector<std::string> notes;
};

// For diagnose() and what_if(), of a trace whose ranks are on one clock.
Needs diagnosis_needs();
Diagnosis diagnose(const Scope& scope);

// One table for programs, and one with cards for people.
ResultTable diagnosis_table(const Scope& scope, const Diagnosis& diagnosis);
Document diagnosis_document(const Scope& scope, const Diagnosis& diagnosis);
// The summary's last table.
ResultTable top_findings(const Diagnosis& diagnosis);

struct Speedup {
  std::string pattern;
  double factor = 1;
};

// Reads "REGEX=2x". Throws UsageError.
Speedup parse_speedup(const std::string& text);
// The span with the matching GPU work, or layers, that much faster. The last match counts.
ResultTable what_if(const Scope& scope, std::span<const Speedup> speedups);

}  // namespace kernlane
