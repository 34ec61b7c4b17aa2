#pragma once

// The names under which things are found again in another run, and in another format.

#include <set>
#include <string>
#include <string_view>

#include "analysis/diff/measures.h"

namespace kernlane {

// Drops the numbers that count turns, as in "batch 17" or "blocks.17.forward", and keeps those that
// tell ranges apart, as in "conv2". The first kind seldom comes back in a later step.
class RangeNamer {
 public:
  RangeNamer(const Trace& trace, const Steps& steps);

  std::string_view name_of(std::string_view whole) const;

 private:
  std::set<std::string, std::less<>> counted_;
};

// What is left of a name without all that depends on who wrote it. Demanglers differ in spacing,
// casts, lambdas and parameters. Distinct things can share this, so it only settles what exact
// names leave open.
std::string loose_name(SubjectKind kind, std::string_view name);

}  // namespace kernlane
