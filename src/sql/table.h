#pragma once

// The tables that SQL sees. A column is a function of the row's id that reads the Trace in place.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/schema.h"
#include "sql/value.h"

namespace kernlane::sql {

using RowNumber = uint32_t;
using ReadValue = std::function<Value(RowNumber)>;

enum class ColumnType : uint8_t { kInteger, kReal, kText, kBlob };
std::string_view name_of(ColumnType type);

// The flags of Needs, as bits that can be combined.
using NeedBits = uint8_t;
inline constexpr NeedBits kLinks = 1;
inline constexpr NeedBits kStreams = 2;
inline constexpr NeedBits kShapes = 4;
inline constexpr NeedBits kGrids = 8;
inline constexpr NeedBits kCopies = 16;
inline constexpr NeedBits kStatuses = 32;
inline constexpr NeedBits kArguments = 64;
inline constexpr NeedBits kRecordStrings = 128;

struct TableColumn {
  std::string name;
  ColumnType type;
  std::string meaning;
  ReadValue read;  // Its texts live as long as the table.
  NeedBits needs = 0;
  std::string_view refers_to;  // The table whose ids it holds.
};

inline constexpr size_t kIdColumn = 0;

struct Table {
  // Starts with the `id` column.
  Table(std::string_view table_name, std::string_view table_meaning, std::function<size_t()> count);

  std::string name;
  std::string meaning;
  std::function<size_t()> id_count;
  // Set in a table that has only some of another's rows, under the same ids.
  std::function<bool(RowNumber)> has_row;
  std::vector<TableColumn> columns;
  NeedBits needs = 0;
  const TableSchema* records = nullptr;  // Set if its rows are in Trace::details.

  std::optional<size_t> find(std::string_view column) const;
  // For a column that is known to exist.
  const TableColumn& operator[](std::string_view column) const;
  // Adds `duration_ns` after `end_ns`, if the table has that and `start_ns`.
  void add_duration();
};

using Tables = std::vector<Table>;
// For a table that is known to exist.
Table& table_named(Tables& tables, std::string_view name);

// A value that is made when it is first asked for, and that copies share.
template <class T>
class Lazy {
 public:
  explicit Lazy(std::function<T()> make) : state_(std::make_shared<State>()) {
    state_->make = std::move(make);
  }
  T& operator*() const {
    if (!state_->value) state_->value.emplace(state_->make());
    return *state_->value;
  }
  T* operator->() const { return &**this; }

 private:
  struct State {
    std::function<T()> make;
    std::optional<T> value;
  };
  std::shared_ptr<State> state_;
};

}  // namespace kernlane::sql
