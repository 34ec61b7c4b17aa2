#pragma once

#include <algorithm>
#include <vector>

#include "model/trace.h"

namespace kernlane {

// The key of an operator's input shapes.
inline constexpr std::string_view kInputShapes = "Input Dims";

// The arguments in a set, of which there are none if it is none.
inline IdRange<ArgumentId> arguments_in(const Trace& trace, ArgumentSetId set) {
  if (!set.valid()) return IdRange<ArgumentId>(0);
  const auto& sets = trace.arguments.set;
  const auto found = std::ranges::equal_range(sets, set);
  return {static_cast<size_t>(found.begin() - sets.begin()),
          static_cast<size_t>(found.end() - sets.begin())};
}

// None if the set lacks it.
StringId find_argument(const Trace& trace, ArgumentSetId set, std::string_view key);

// Puts the arguments in the order of their sets, and keeps the order within each.
void sort_arguments(Arguments& arguments);

}  // namespace kernlane
