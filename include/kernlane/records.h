#pragma once

// A struct for each table of an nvprof profile, with a member for each column:
// kernlane::records::ConcurrentKernel, Memcpy, Runtime and the rest of activity_tables.h,
// StringTable, and Version.

#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "kernlane/activity_tables.h"
#include "kernlane/common.h"

namespace KERNLANE_NAMESPACE {

// The `_id_` of a StringTable record. 0 means "no name".
struct StringId {
  int64_t id = 0;
  auto operator<=>(const StringId&) const = default;
};

enum class ColumnType : uint8_t { kU32, kI32, kU64, kI64, kTime, kString, kBlob, kText };

struct ColumnInfo {
  std::string_view name;
  ColumnType type;
  size_t offset;  // In the struct.
};

struct TableInfo {
  std::string_view name;   // Without CUPTI_ACTIVITY_KIND_.
  std::string_view index;  // The column that records are looked up by, or empty.
  std::span<const ColumnInfo> columns;
  size_t record_size;
  size_t state_offset;
};

// What a record has beside its columns.
struct RecordState {
  // The columns of its file that its struct lacks. They are written back with it.
  std::vector<std::pair<std::string, Value>> other_columns;
  // Where and when it was stored and deleted. Only a Database reads and sets these.
  uint64_t database = 0;
  uint64_t stored = 0;
  uint64_t deleted = 0;
  // A bit for each 32-bit column that its file had without nvprof's sign extension.
  uint64_t unextended = 0;

  // Records are equal if their columns are.
  bool operator==(const RecordState& other) const { return other_columns == other.other_columns; }
};

// nvprof drops a record whose blob is too short, so a new record's blobs have these sizes.
constexpr size_t usual_blob_size(std::string_view column) {
  constexpr std::array<std::pair<std::string_view, size_t>, 15> kSizes = {{
      {"cacheConfig", 1},
      {"attribute", 4},
      {"id", 4},
      {"objectId", 12},
      {"uuid", 16},
      {"migUuid", 16},
      {"idDev0", 16},
      {"idDev1", 16},
      {"data", 20},
      {"portDev0", 32},
      {"portDev1", 32},
      {"processors", 40},
      {"memoryPoolConfig", 40},
      {"attr", 144},
      {"cubin", 0},
  }};
  for (const auto& [name, size] : kSizes) {
    if (name == column) return size;
  }
  return 8;
}

namespace detail {

using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;
using Time = int64_t;  // Nanoseconds; 0 means "not collected".
using String = StringId;
using Blob = v1::Blob;
using Text = std::string;

template <class T>
T blank(std::string_view column) {
  if constexpr (std::same_as<T, Blob>) {
    return Blob(usual_blob_size(column));
  } else {
    return T{};
  }
}

}  // namespace detail

// The description is compiled into the program, so a library with more columns still serves it.
#define KERNLANE_RECORD_MEMBER(type, name, ...) \
  detail::type name = detail::blank<detail::type>(#name);
#define KERNLANE_RECORD_COLUMN(type, name, ...) \
  ColumnInfo{#name, ColumnType::k##type, offsetof(Self, name)},
#define KERNLANE_RECORD(Struct, table_name, index_column, since, COLUMNS)           \
  struct Struct {                                                                   \
    COLUMNS(KERNLANE_RECORD_MEMBER)                                                 \
    RecordState state{};                                                            \
    static constexpr std::string_view kIndex = index_column;                        \
    static const TableInfo& table() {                                               \
      using Self = Struct;                                                          \
      static constexpr std::array kColumns = {COLUMNS(KERNLANE_RECORD_COLUMN)};     \
      static constexpr TableInfo kTable{table_name, kIndex, kColumns, sizeof(Self), \
                                        offsetof(Self, state)};                     \
      return kTable;                                                                \
    }                                                                               \
    bool operator==(const Struct&) const = default;                                 \
  };
#define KERNLANE_VERSION_COLUMNS(C) C(I64, _id_) C(I64, version)

namespace records {
KERNLANE_ACTIVITY_TABLES(KERNLANE_RECORD)
KERNLANE_RECORD(Version, "Version", "", 0, KERNLANE_VERSION_COLUMNS)
}  // namespace records

template <class T>
concept Record = std::same_as<decltype(T::table()), const TableInfo&> && !std::is_const_v<T>;

// Calls visit(record) with a blank record of StringTable, then of each activity table, then of
// Version.
template <class Visit>
void for_each_table(Visit&& visit) {
#define KERNLANE_VISIT_RECORD(Struct, ...) visit(records::Struct{});
  KERNLANE_ACTIVITY_TABLES(KERNLANE_VISIT_RECORD)
#undef KERNLANE_VISIT_RECORD
  visit(records::Version{});
}

// The same columns as a record that no database has stored, ready to be inserted.
template <Record T>
T unstored(T record) {
  record._id_ = 0;
  record.state = {std::move(record.state.other_columns)};
  return record;
}

namespace detail {
std::string to_json(const TableInfo& table, const void* record);
void from_json(const TableInfo& table, std::string_view json, void* record);
}  // namespace detail

// An object with the columns' own names. Blobs are strings of hexadecimal digits.
template <Record T>
std::string to_json(const T& record) {
  return detail::to_json(T::table(), &record);
}

// The record is unstored, whatever its `_id_`. Columns that the text lacks stay blank.
template <Record T>
T from_json(std::string_view json) {
  T record;
  detail::from_json(T::table(), json, &record);
  return record;
}

}  // namespace KERNLANE_NAMESPACE
