#pragma once

// The members of any record, by its table's description.

#include "kernlane/records.h"

namespace kernlane::v1::detail {

template <class T>
T& member(void* record, size_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(record) + offset);
}

template <class T>
const T& member(const void* record, size_t offset) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(record) + offset);
}

inline bool holds_bytes(ColumnType type) {
  return type == ColumnType::kBlob || type == ColumnType::kText;
}

// As nvprof stores it: unsigned values wrap around to negative ones.
inline int64_t stored_integer(const ColumnInfo& column, const void* record) {
  const bool is_narrow = column.type == ColumnType::kU32 || column.type == ColumnType::kI32;
  if (is_narrow) return member<int32_t>(record, column.offset);
  if (column.type == ColumnType::kString) return member<StringId>(record, column.offset).id;
  return member<int64_t>(record, column.offset);
}

inline void set_integer(const ColumnInfo& column, void* record, int64_t value) {
  if (column.type == ColumnType::kU32 || column.type == ColumnType::kI32) {
    member<int32_t>(record, column.offset) = static_cast<int32_t>(value);
  } else if (column.type == ColumnType::kString) {
    member<StringId>(record, column.offset).id = value;
  } else {
    member<int64_t>(record, column.offset) = value;
  }
}

}  // namespace kernlane::v1::detail
