#include "formats/nvprof/layout.h"

#include <fmt/core.h>

#include "kernlane/records.h"
#include "model/activity.h"

namespace kernlane::nvprof {
namespace {

constexpr std::string_view kRowKey = "_id_ INTEGER PRIMARY KEY AUTOINCREMENT";

std::vector<const TableSchema*> activity_tables(int version) {
  std::vector<const TableSchema*> tables;
  for (const TableSchema* table : declared_tables()) {
    if (is_activity(*table) && table != &activity::StringTable::schema && table->since <= version)
      tables.push_back(table);
  }
  return tables;
}

}  // namespace

std::string stored_name(std::string_view table) {
  const bool is_bare = table == activity::StringTable::schema.name || table == kVersionTable;
  return std::string(is_bare ? "" : kTablePrefix).append(table);
}

std::vector<std::string> table_statements(int version) {
  std::vector<std::string> statements = {
      fmt::format("CREATE TABLE StringTable( {}, value TEXT NOT NULL UNIQUE )", kRowKey),
      "CREATE TABLE Version( version INTEGER)",
      fmt::format("INSERT INTO StringTable VALUES(0, '{}')", kNoName),
      fmt::format("INSERT INTO Version VALUES({})", version)};
  for (const TableSchema* table : activity_tables(version))
    statements.push_back(table_statement(*table, version));
  return statements;
}

std::vector<std::string> index_statements(int version) {
  std::vector<std::string> statements;
  for (const TableSchema* table : activity_tables(version)) {
    if (!table->index.empty()) statements.push_back(index_statement(*table, version));
  }
  return statements;
}

std::string table_statement(const TableSchema& table, int version) {
  std::string columns(kRowKey);
  for (const FieldSchema& field : table.fields.subspan(1)) {
    if (field.since > version) continue;
    columns += fmt::format(", {} {} NOT NULL", field.name,
                           field.type == FieldType::kBlob ? "BLOB" : "INT");
  }
  return fmt::format("CREATE TABLE {}({})", stored_name(table.name), columns);
}

std::string index_statement(const TableSchema& table, int version) {
  // nvprof indexes by correlation wherever there is one, so also where a later Version added it.
  const FieldSchema* correlation = table.find("correlationId");
  const bool is_correlated = correlation != nullptr && correlation->since <= version;
  return fmt::format("CREATE INDEX INDEX_{0} ON {0}({1})", stored_name(table.name),
                     is_correlated ? correlation->name : table.index);
}

std::string blank_blob(std::string_view column, int version) {
  // A byte for each port of an NVLink, and all ones for one that is unused.
  constexpr int kVersionWithAllPorts = 16;
  const bool is_ports = column.starts_with("portDev");
  const size_t size = usual_blob_size(column);
  std::string blob(is_ports && version < kVersionWithAllPorts ? size / 2 : size,
                   is_ports ? '\xff' : '\0');
  return blob;
}

}  // namespace kernlane::nvprof
