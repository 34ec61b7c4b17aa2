#pragma once

#include "base/time.h"
#include "result/table.h"

namespace kernlane {

// Empty if there is no whole.
inline Cell percent_of(Nanos part, Nanos whole) {
  return whole > 0 ? Cell{100 * static_cast<double>(part) / static_cast<double>(whole)} : Cell{};
}

}  // namespace kernlane
