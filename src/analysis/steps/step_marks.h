#pragma once

// The ways to find where steps begin and end on the host.

#include <string>
#include <string_view>
#include <vector>

#include "analysis/steps/steps.h"

namespace kernlane {

// Steps in any order, of which only the place and the host's time are filled in.
struct StepMarks {
  StepSource source = StepSource::kNone;
  std::string origin;
  std::vector<Step> steps;
};

// "step" for "step 12", "step#12", "step_12" and "step[12]". Empty for a name that is a number.
std::string_view without_trailing_number(std::string_view name);

// By the first way that gives any.
StepMarks find_step_marks(const Scope& scope);

}  // namespace kernlane
