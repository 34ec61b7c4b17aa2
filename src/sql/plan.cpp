#include "sql/plan.h"

#include <algorithm>
#include <cmath>
#include <new>

namespace kernlane::sql {
namespace {

constexpr unsigned char kEqual = SQLITE_INDEX_CONSTRAINT_EQ;

bool sets_low(unsigned char comparison) {
  return comparison == SQLITE_INDEX_CONSTRAINT_GT || comparison == SQLITE_INDEX_CONSTRAINT_GE;
}
bool sets_high(unsigned char comparison) {
  return comparison == SQLITE_INDEX_CONSTRAINT_LT || comparison == SQLITE_INDEX_CONSTRAINT_LE;
}

// The rowid is the id.
size_t column_at(int index) { return index < 0 ? kIdColumn : static_cast<size_t>(index); }

class Planner {
 public:
  Planner(RowFinder& finder, sqlite3_index_info& request)
      : finder_(finder),
        table_(finder.table),
        request_(request),
        sides_(table_.columns.size()),
        start_(table_.find("start_ns")),
        end_(table_.find("end_ns")),
        all_rows_(std::max(1.0, static_cast<double>(finder.all_rows().size()))),
        rows_(all_rows_) {}

  Plan plan() {
    read_constraints();
    if (sides_[kIdColumn].equal) {
      lookup_.columns = {kIdColumn};
      rows_ = 1;
    } else {
      choose_equalities();
      choose_order(choose_range());
    }
    if (lookup_.columns.empty()) lookup_.columns = {kIdColumn};
    plan_.route = &finder_.route(lookup_);
    claim_constraints();
    state_cost();
    return plan_;
  }

 private:
  struct Sides {
    bool equal = false;
    bool low = false;
    bool high = false;
  };

  bool can_look_up(int index) const {
    const auto& constraint = request_.aConstraint[index];
    if (constraint.usable == 0) return false;
    const bool is_range = sets_low(constraint.op) || sets_high(constraint.op);
    if (constraint.op != kEqual && !is_range) return false;
    const ColumnType type = table_.columns[column_at(constraint.iColumn)].type;
    return type == ColumnType::kInteger ||
           (type == ColumnType::kText && !is_range &&
            sqlite3_stricmp(sqlite3_vtab_collation(&request_, index), "BINARY") == 0);
  }

  void read_constraints() {
    for (int index = 0; index < request_.nConstraint; ++index) {
      if (!can_look_up(index)) continue;
      const auto& constraint = request_.aConstraint[index];
      Sides& sides = sides_[column_at(constraint.iColumn)];
      sides.equal = sides.equal || constraint.op == kEqual;
      sides.low = sides.low || sets_low(constraint.op);
      sides.high = sides.high || sets_high(constraint.op);
    }
  }

  // Columns often go together, as a stream does with its device, so only the sharpest counts.
  void choose_equalities() {
    for (size_t column = 0; column < sides_.size(); ++column) {
      if (!sides_[column].equal) continue;
      lookup_.columns.push_back(column);
      rows_ = std::min(rows_, finder_.rows_per_value(column));
    }
    // With the sharpest first, little is left for the others to search.
    std::ranges::stable_sort(lookup_.columns, {},
                             [&](size_t column) { return finder_.rows_per_value(column); });
  }

  bool has_ends(size_t column) const {
    return column == start_ && end_ && !sides_[*end_].equal &&
           (sides_[*end_].low || sides_[*end_].high);
  }

  // 2 if the column is closed in from both sides, 1 if from one, and otherwise 0.
  int tightness(size_t column) const {
    const Sides own = sides_[column];
    if (own.equal || (!own.low && !own.high)) return 0;
    const Sides ends = has_ends(column) ? sides_[*end_] : Sides{};
    return (own.low || ends.low) && (own.high || ends.high) ? 2 : 1;
  }

  // Among equals the first wins, and ids and times come first in a table.
  std::optional<size_t> choose_range() {
    size_t best = kIdColumn;
    for (size_t column = 0; column < sides_.size(); ++column) {
      if (tightness(column) > tightness(best)) best = column;
    }
    if (tightness(best) == 0) return std::nullopt;
    lookup_.columns.push_back(best);
    if (has_ends(best)) lookup_.ends = end_;
    rows_ = tightness(best) == 2 ? std::sqrt(rows_) : rows_ / 2;
    return best;
  }

  void choose_order(std::optional<size_t> range) {
    constexpr double kFewestWorthSorting = 16;
    if (request_.nOrderBy != 1) return;
    const size_t column = column_at(request_.aOrderBy[0].iColumn);
    const bool is_descending = request_.aOrderBy[0].desc != 0;
    if (range) {
      if (column != *range || (is_descending && lookup_.ends)) return;
    } else {
      const ColumnType type = table_.columns[column].type;
      if (type == ColumnType::kReal || type == ColumnType::kBlob || sides_[column].equal) return;
      if (rows_ < kFewestWorthSorting && !lookup_.columns.empty()) return;
      lookup_.columns.push_back(column);
    }
    request_.orderByConsumed = 1;
    plan_.is_descending = is_descending;
  }

  void claim_constraints() {
    std::vector<size_t> slots = lookup_.columns;
    if (lookup_.ends) slots.push_back(*lookup_.ends);
    for (int index = 0; index < request_.nConstraint; ++index) {
      if (!can_look_up(index)) continue;
      const auto& constraint = request_.aConstraint[index];
      const auto slot = std::ranges::find(slots, column_at(constraint.iColumn));
      if (slot == slots.end()) continue;
      plan_.terms.push_back({static_cast<size_t>(slot - slots.begin()), *slot, constraint.op});
      const bool is_exact =
          constraint.op == kEqual && table_.columns[*slot].type == ColumnType::kInteger;
      request_.aConstraintUsage[index] = {.argvIndex = static_cast<int>(plan_.terms.size()),
                                          .omit = static_cast<unsigned char>(is_exact)};
    }
    // For EXPLAIN QUERY PLAN.
    std::string names;
    for (const size_t column : slots) {
      if (!plan_.terms.empty() || request_.orderByConsumed != 0)
        names.append(names.empty() ? "" : ",").append(table_.columns[column].name);
    }
    request_.idxStr = sqlite3_mprintf("%s", names.c_str());
    request_.needToFreeIdxStr = 1;
  }

  // In rows handed to SQLite. A step of a binary search is far cheaper than one of those.
  void state_cost() {
    constexpr double kSearchStep = 0.2;
    const bool is_direct = lookup_.columns.front() == kIdColumn;
    rows_ = std::max(rows_, 1.0);
    request_.estimatedRows = std::llround(rows_);
    request_.estimatedCost = rows_ + (is_direct ? 0 : kSearchStep * std::log2(all_rows_ + 1));
  }

  RowFinder& finder_;
  const Table& table_;
  sqlite3_index_info& request_;
  std::vector<Sides> sides_;
  std::optional<size_t> start_;
  std::optional<size_t> end_;
  double all_rows_;
  double rows_;
  Lookup lookup_;
  Plan plan_;
};

// The integers that compare so with a number between `floor` and `ceiling`.
Bounds integers_near(unsigned char comparison, int64_t floor, int64_t ceiling) {
  switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_GT:
      return floor == INT64_MAX ? Bounds::none() : Bounds{.low = floor + 1};
    case SQLITE_INDEX_CONSTRAINT_GE:
      return {.low = ceiling};
    case SQLITE_INDEX_CONSTRAINT_LT:
      return ceiling == INT64_MIN ? Bounds::none() : Bounds{.high = ceiling - 1};
    case SQLITE_INDEX_CONSTRAINT_LE:
      return {.high = floor};
    default:
      return {ceiling, floor};
  }
}

// SQLite's rules: nothing compares with NULL, and texts and blobs follow every number.
Bounds integers_for(unsigned char comparison, sqlite3_value* value, int type) {
  if (type == SQLITE_INTEGER) {
    const int64_t integer = sqlite3_value_int64(value);
    return integers_near(comparison, integer, integer);
  }
  if (type == SQLITE_NULL) return Bounds::none();
  const double real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : HUGE_VAL;
  if (real >= 0x1p63) return sets_high(comparison) ? Bounds{} : Bounds::none();
  if (real < -0x1p63) return sets_low(comparison) ? Bounds{} : Bounds::none();
  return integers_near(comparison, static_cast<int64_t>(std::floor(real)),
                       static_cast<int64_t>(std::ceil(real)));
}

// Beside an integer column, a text that spells a number is that number.
Bounds integer_bounds(unsigned char comparison, sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type != SQLITE_TEXT) return integers_for(comparison, value, type);
  // The conversion changes the value, which the statement may use again.
  const std::unique_ptr<sqlite3_value, void (*)(sqlite3_value*)> copy(sqlite3_value_dup(value),
                                                                      sqlite3_value_free);
  if (!copy) throw std::bad_alloc();
  return integers_for(comparison, copy.get(), sqlite3_value_numeric_type(copy.get()));
}

Bounds text_bounds(const ColumnKeys& keys, sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL || type == SQLITE_BLOB) return Bounds::none();
  // Which side is converted depends on where the number came from, and only SQLite knows that.
  if (type != SQLITE_TEXT) return {};
  const auto* text = static_cast<const char*>(sqlite3_value_blob(value));
  return keys.bounds_of({text, static_cast<size_t>(sqlite3_value_bytes(value))});
}

}  // namespace

Plan make_plan(RowFinder& finder, sqlite3_index_info& request) {
  return Planner(finder, request).plan();
}

void find_bounds(const Plan& plan, RowFinder& finder, sqlite3_value** values,
                 std::vector<Bounds>& bounds) {
  const Lookup& lookup = plan.route->lookup;
  bounds.assign(lookup.columns.size() + (lookup.ends ? 1 : 0), {});
  for (const Plan::Term& term : plan.terms) {
    const bool is_text = finder.table.columns[term.column].type == ColumnType::kText;
    bounds[term.slot].narrow(is_text ? text_bounds(finder.keys(term.column), *values)
                                     : integer_bounds(term.comparison, *values));
    ++values;
  }
}

}  // namespace kernlane::sql
