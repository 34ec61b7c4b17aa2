#pragma once

#include "base/buffer.h"

namespace kernlane {

// One column of a core table, indexed by that table's own id type.
template <class RowId, class T>
class Column : public Buffer<T> {
 public:
  using Buffer<T>::Buffer;
  T& operator[](RowId row) { return this->data()[row.value]; }
  const T& operator[](RowId row) const { return this->data()[row.value]; }
};

}  // namespace kernlane

#define KERNLANE_CORE_FIELD(type, name, meaning) type name{};
#define KERNLANE_CORE_COLUMN(type, name, meaning) Column<RowId, type> name;
#define KERNLANE_CORE_PUSH(type, name, meaning) name.push_back(row.name);
#define KERNLANE_CORE_SIZE(type, name, meaning) name.size(),

// Declares a table of columns and its row struct from one list. Columns that were not asked for
// when the trace was loaded are empty.
#define KERNLANE_CORE_TABLE(Table, IdType, member, COLUMNS, meaning)        \
  struct Table {                                                            \
    using RowId = IdType;                                                   \
    struct Row {                                                            \
      COLUMNS(KERNLANE_CORE_FIELD)                                          \
    };                                                                      \
    COLUMNS(KERNLANE_CORE_COLUMN)                                           \
    size_t size() const { return std::max({COLUMNS(KERNLANE_CORE_SIZE)}); } \
    IdRange<RowId> ids() const { return IdRange<RowId>(size()); }           \
    RowId append(const Row& row) {                                          \
      const RowId id = RowId::at(size());                                   \
      COLUMNS(KERNLANE_CORE_PUSH)                                           \
      return id;                                                            \
    }                                                                       \
  };
