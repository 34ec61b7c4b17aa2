#include "model/schema.h"

#include <algorithm>
#include <array>
#include <vector>

#include "model/activity.h"
#include "model/event_tables.h"
#include "model/instruction_tables.h"
#include "model/meta.h"
#include "model/metric_tables.h"
#include "model/timeline_tables.h"

#define KERNLANE_FIELD_SCHEMA(type, name, ...) \
  {#name, FieldType::k##type, offsetof(Described, name) __VA_OPT__(, ) __VA_ARGS__},

// The empty field at the end lets a table have no columns.
#define KERNLANE_TABLE_SCHEMA(Row, name, index, since, COLUMNS)                     \
  namespace fields_of_##Row {                                                       \
    using Described = Row;                                                          \
    constexpr auto kFields =                                                        \
        std::to_array<FieldSchema>({COLUMNS(KERNLANE_FIELD_SCHEMA) FieldSchema{}}); \
  }                                                                                 \
  constinit const TableSchema Row::schema = {                                       \
      name, index, since, {fields_of_##Row::kFields.data(), fields_of_##Row::kFields.size() - 1}};

#define KERNLANE_SCHEMA_ADDRESS(Row, ...) &Row::schema,
#define KERNLANE_DEFINE_TABLES(TABLES) \
  TABLES(KERNLANE_TABLE_SCHEMA)        \
  constexpr auto kTables = std::to_array<const TableSchema*>({TABLES(KERNLANE_SCHEMA_ADDRESS)});

namespace kernlane {
namespace activity {
KERNLANE_DEFINE_TABLES(KERNLANE_ACTIVITY_TABLES)
}
namespace event {
KERNLANE_DEFINE_TABLES(KERNLANE_EVENT_TABLES)
}

namespace metric {
KERNLANE_DEFINE_TABLES(KERNLANE_METRIC_TABLES)
}
namespace instruction {
KERNLANE_DEFINE_TABLES(KERNLANE_INSTRUCTION_TABLES)
}
namespace timeline {
KERNLANE_DEFINE_TABLES(KERNLANE_TIMELINE_TABLES)
}

namespace meta {
KERNLANE_DEFINE_TABLES(KERNLANE_META_TABLES)

bool is_meta(const TableSchema& table) {
  return std::ranges::find(kTables, &table) != kTables.end();
}
}  // namespace meta

const FieldSchema* TableSchema::find(std::string_view column) const {
  const auto found = std::ranges::find(fields, column, &FieldSchema::name);
  return found == fields.end() ? nullptr : &*found;
}

std::span<const TableSchema* const> declared_tables() {
  static const std::vector<const TableSchema*> tables = [] {
    std::vector<const TableSchema*> all(activity::kTables.begin(), activity::kTables.end());
    all.insert(all.end(), event::kTables.begin(), event::kTables.end());
    all.insert(all.end(), metric::kTables.begin(), metric::kTables.end());
    all.insert(all.end(), instruction::kTables.begin(), instruction::kTables.end());
    all.insert(all.end(), timeline::kTables.begin(), timeline::kTables.end());
    all.insert(all.end(), meta::kTables.begin(), meta::kTables.end());
    return all;
  }();
  return tables;
}

bool is_timeline(const TableSchema& table) {
  return std::ranges::find(timeline::kTables, &table) != timeline::kTables.end();
}

bool is_activity(const TableSchema& table) {
  return std::ranges::find(activity::kTables, &table) != activity::kTables.end();
}

const TableSchema* find_table(std::string_view name) {
  const auto tables = declared_tables();
  const auto found = std::ranges::find(tables, name, &TableSchema::name);
  return found == tables.end() ? nullptr : *found;
}

}  // namespace kernlane
