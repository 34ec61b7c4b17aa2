// What `query --schema` prints.

#include <fmt/core.h>

#include "sql/catalog.h"
#include "sql/engine.h"
#include "sql/record_meanings.h"

namespace kernlane::sql {
namespace {

ResultTable describe(const Table& table) {
  ResultTable part;
  part.title = fmt::format("{}: {}", table.name, table.meaning);
  part.add_fields({{"column", "Column"}, {"type", "Type"}, {"meaning", "Meaning", Unit::kProse}});
  for (const TableColumn& column : table.columns) {
    const std::string link =
        column.refers_to.empty() ? "" : fmt::format(" ({}.id)", column.refers_to);
    part.add_cells(
        {part.keep(column.name), name_of(column.type), part.keep(column.meaning + link)});
  }
  return part;
}

}  // namespace

ResultTable list_columns() {
  const Trace empty;
  ResultTable list;
  list.add_fields({{"table"}, {"column"}, {"type"}, {"meaning"}, {"refers_to"}, {"table_meaning"}});
  for (const Table& table : make_catalog(empty, false)) {
    const Cell name = list.keep(table.name);
    const Cell meaning = list.keep(table.meaning);
    for (const TableColumn& column : table.columns) {
      list.add_cells({name, list.keep(column.name), name_of(column.type), list.keep(column.meaning),
                      text_cell(column.refers_to), meaning});
    }
  }
  return list;
}

Document describe_tables() {
  const Trace empty;
  Document parts;
  ResultTable records;
  records.title = "Records as the file has them: CUPTI's, Arm NN's, and those of other formats";
  records.layout = ResultTable::Layout::kCards;
  records.add_fields({{"table", "Table"}, {"columns", "Columns", Unit::kProse}});
  for (const Table& table : make_catalog(empty, false)) {
    if (table.records == nullptr || !meaning_of(*table.records).empty()) {
      parts.push_back(describe(table));
      continue;
    }
    std::string names;
    for (const TableColumn& column : table.columns)
      names.append(names.empty() ? "" : ", ").append(column.name);
    records.add_cells({records.keep(table.name), records.keep(names)});
  }
  parts.push_back(std::move(records));
  return parts;
}

}  // namespace kernlane::sql
