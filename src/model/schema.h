#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace kernlane {

// What a declared column holds. Each has a C++ type of the same name in `field` below.
enum class FieldType : uint8_t { kU32, kI32, kU64, kI64, kTime, kReal, kString, kBlob, kText };

namespace field {
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;
using Time = int64_t;  // Nanoseconds; 0 means "not collected".
using Real = double;
// A row of the source's StringTable; 0 means "no name".
struct String {
  int64_t id = 0;
};
using Blob = std::string_view;
using Text = std::string_view;
}  // namespace field

struct FieldSchema {
  std::string_view name;
  FieldType type;
  size_t offset;  // In the row struct.
  int since = 0;  // The nvprof Version that added it, if that came after 11.
};

struct TableSchema {
  std::string_view name;
  std::string_view index;  // The column that rows are looked up by, if any.
  int since;               // As in FieldSchema.
  std::span<const FieldSchema> fields;

  const FieldSchema* find(std::string_view column) const;
};

template <class... Row>
bool is_one_of(const TableSchema& table) {
  return ((&table == &Row::schema) || ...);
}

// The declared tables: activity tables in nvprof's order, after those that give names.
std::span<const TableSchema* const> declared_tables();
// Whether it is one of CUPTI's tables, which nvprof has too.
bool is_activity(const TableSchema& table);
// Whether it is one of the tables of an Arm NN runtime.
bool is_timeline(const TableSchema& table);
// Null for a table that this release does not know.
const TableSchema* find_table(std::string_view name);

}  // namespace kernlane

// Declares the row struct of a table. schema.cpp expands the same list into `Row::schema`.
#define KERNLANE_ROW_FIELD(type, name, ...) ::kernlane::field::type name{};
#define KERNLANE_ROW_STRUCT(Row, name, index, since, COLUMNS) \
  struct Row {                                                \
    static const ::kernlane::TableSchema schema;              \
    COLUMNS(KERNLANE_ROW_FIELD)                               \
  };
