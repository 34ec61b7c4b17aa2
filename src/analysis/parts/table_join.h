#pragma once

// Makes one section of a summary out of that section for each file.

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "analysis/duration_counts.h"
#include "result/table.h"

namespace kernlane {

// A cell that owns its text.
using OwnedCell = std::variant<std::monostate, int64_t, double, std::string>;

// One file's rows of a table that was made for Question::is_for_part.
struct TablePart {
  std::vector<Priority> priorities;  // Of each field.
  std::vector<std::vector<OwnedCell>> rows;
};

// Its instants count from the clock's zero. The table's count from `start`.
TablePart part_of(const ResultTable& table, Nanos start);

// Rows of statistics that have the same subject become one, unless they name their process. Other
// rows are listed file by file.
class TableJoin {
 public:
  // Takes the table as it is without rows.
  explicit TableJoin(const ResultTable& blank);

  // `first_source` is the number of the file's first source among all.
  void add(TablePart part, size_t first_source);
  // `table` is again without rows, but made for all the files. They began at `start`.
  void fill(ResultTable& table, Nanos start);

 private:
  struct Row {
    std::vector<OwnedCell> cells;
    DurationCounts durations;
  };

  size_t column(std::string_view key) const;
  bool has(std::string_view key) const { return column(key) != fields_.size(); }
  void tally(std::vector<OwnedCell> cells);
  void work_out(Row& row) const;
  void rank_by(std::string_view key, std::string_view share_key);

  std::vector<Field> fields_;
  bool is_tallied_ = false;
  size_t label_;
  std::vector<Row> rows_;
  std::map<std::vector<OwnedCell>, size_t> places_;
};

}  // namespace kernlane
