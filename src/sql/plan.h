#pragma once

// Chooses which of a statement's constraints a table looks up. Equality of integers is looked up
// exactly. SQLite checks the others again, so for them a lookup may give too many rows.

#include <sqlite3.h>

#include <vector>

#include "sql/row_finder.h"

namespace kernlane::sql {

struct Plan {
  struct Term {
    size_t slot;  // Which of the lookup's bounds it narrows.
    size_t column;
    unsigned char comparison;
  };

  RowFinder::Route* route = nullptr;
  std::vector<Term> terms;  // One for each value that SQLite will pass.
  bool is_descending = false;
};

// Also tells SQLite, through `request`, which values to pass and what the plan costs.
Plan make_plan(RowFinder& finder, sqlite3_index_info& request);

// The bounds for a search with these values.
void find_bounds(const Plan& plan, RowFinder& finder, sqlite3_value** values,
                 std::vector<Bounds>& bounds);

}  // namespace kernlane::sql
