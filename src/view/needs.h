#pragma once

// How one load can serve several analyses.

#include <algorithm>
#include <array>

#include "model/trace.h"

namespace kernlane::view {

inline constexpr std::array kNeedsParts = {&Needs::links,     &Needs::streams,   &Needs::shapes,
                                           &Needs::grids,     &Needs::copies,    &Needs::statuses,
                                           &Needs::arguments, &Needs::row_counts};

inline Needs both(Needs one, const Needs& other) {
  for (const auto part : kNeedsParts) one.*part = one.*part || other.*part;
  for (const TableSchema* table : other.details) {
    if (std::ranges::count(one.details, table) == 0) one.details.push_back(table);
  }
  return one;
}

inline bool covers(const Needs& loaded, const Needs& asked) {
  return loaded.mangled == asked.mangled &&
         std::ranges::all_of(kNeedsParts,
                             [&](auto part) { return loaded.*part || !(asked.*part); }) &&
         std::ranges::all_of(asked.details, [&](const TableSchema* table) {
           return std::ranges::count(loaded.details, table) != 0;
         });
}

}  // namespace kernlane::view
