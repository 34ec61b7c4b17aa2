#pragma once

#include "model/trace.h"

namespace kernlane::pages {

// What one load needs to serve two analyses.
inline Needs both(Needs one, const Needs& other) {
  for (const auto part : {&Needs::links, &Needs::streams, &Needs::shapes, &Needs::grids,
                          &Needs::copies, &Needs::statuses, &Needs::arguments, &Needs::row_counts})
    one.*part = one.*part || other.*part;
  for (const TableSchema* table : other.details) {
    if (std::ranges::count(one.details, table) == 0) one.details.push_back(table);
  }
  return one;
}

}  // namespace kernlane::pages
