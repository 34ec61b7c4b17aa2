#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/sqlite/database.h"
#include "formats/sqlite/leaf_decoder.h"
#include "model/batch.h"

namespace kernlane::sqlite {

// Reads chosen columns of one table into batches, in key order. Pages are decoded directly and on
// all threads; SQLite itself reads any stretch of them that is out of the ordinary.
class TableReader {
 public:
  struct Choice {
    size_t position;  // In column_names().
    ColumnInfo as;
  };
  enum class Route : uint8_t { kFastest, kLibraryOnly };
  struct Tally {
    int64_t repaired_values = 0;
    int64_t library_rows = 0;
  };
  // It may change the batch, which is not used again.
  using Deliver = std::function<void(Batch&)>;

  TableReader(const Database& database, const TableEntry& table);

  const std::vector<std::string>& column_names() const { return names_; }
  // The storage that suits a column of unknown meaning, going by the values in it.
  Storage storage_for(size_t position) const;
  bool has_rows() const;

  // The batches are labelled with `source` and `name`.
  Tally read(SourceId source, std::string_view name, std::span<const Choice> choices,
             const Deliver& deliver, Route route = Route::kFastest) const;

 private:
  class Scan;

  const Database& database_;
  const TableEntry& table_;
  std::vector<std::string> names_;
  std::optional<size_t> row_key_;
  bool has_plain_records_ = true;
};

}  // namespace kernlane::sqlite
