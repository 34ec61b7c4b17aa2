#include "sql/virtual_table.h"

#include <fmt/core.h>

#include <new>

namespace kernlane::sql {
namespace {

struct Connected : sqlite3_vtab {
  VirtualTable* served;
};

struct Cursor : sqlite3_vtab_cursor {
  const TableColumn* columns;
  Matches matches;
  std::vector<Bounds> bounds;
};

VirtualTable& served_by(sqlite3_vtab* table) { return *static_cast<Connected*>(table)->served; }
Cursor& own(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }

// No exception may pass through SQLite.
template <class Action>
int guarded(char*& message, const Action& action) {
  try {
    action();
    return SQLITE_OK;
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  } catch (const std::exception& error) {
    sqlite3_free(message);
    message = sqlite3_mprintf("%s", error.what());
    return SQLITE_ABORT;
  }
}

int connect(sqlite3* connection, void* data, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** connected, char** message) {
  return guarded(*message, [&] {
    auto* served = static_cast<VirtualTable*>(data);
    std::string columns;
    for (const TableColumn& column : served->table.columns) {
      columns += fmt::format("{}\"{}\" {}", columns.empty() ? "" : ", ", column.name,
                             name_of(column.type));
    }
    if (sqlite3_declare_vtab(connection, fmt::format("CREATE TABLE x({})", columns).c_str()) !=
        SQLITE_OK)
      throw std::runtime_error(sqlite3_errmsg(connection));
    *connected = new Connected{{}, served};
  });
}

int disconnect(sqlite3_vtab* table) {
  delete static_cast<Connected*>(table);
  return SQLITE_OK;
}

int best_index(sqlite3_vtab* table, sqlite3_index_info* request) {
  return guarded(table->zErrMsg, [&] {
    VirtualTable& served = served_by(table);
    VirtualTable::Use& use = served.use ? *served.use : served.use.emplace(served.table);
    use.column_bits |= request->colUsed;
    request->idxNum = static_cast<int>(use.plans.size());
    use.plans.push_back(make_plan(use.finder, *request));
  });
}

int open(sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
  return guarded(table->zErrMsg,
                 [&] { *cursor = new Cursor{{}, served_by(table).table.columns.data()}; });
}

int close(sqlite3_vtab_cursor* cursor) {
  delete &own(cursor);
  return SQLITE_OK;
}

int filter(sqlite3_vtab_cursor* base, int plan_number, const char* /*plan_name*/, int /*count*/,
           sqlite3_value** values) {
  return guarded(base->pVtab->zErrMsg, [&] {
    Cursor& cursor = own(base);
    VirtualTable::Use& use = *served_by(base->pVtab).use;
    const Plan& plan = use.plans[static_cast<size_t>(plan_number)];
    find_bounds(plan, use.finder, values, cursor.bounds);
    use.finder.search(*plan.route, cursor.bounds, cursor.matches);
    if (plan.is_descending) cursor.matches.reverse();
  });
}

int next(sqlite3_vtab_cursor* cursor) {
  own(cursor).matches.next();
  return SQLITE_OK;
}

int is_done(sqlite3_vtab_cursor* cursor) { return own(cursor).matches.done() ? 1 : 0; }

int read_column(sqlite3_vtab_cursor* cursor, sqlite3_context* result, int index) {
  return guarded(cursor->pVtab->zErrMsg, [&] {
    const TableColumn& column = own(cursor).columns[index];
    const Value value = column.read(own(cursor).matches.row());
    if (value.is_null()) return;
    if (column.type == ColumnType::kInteger) return sqlite3_result_int64(result, value.integer());
    if (column.type == ColumnType::kReal) return sqlite3_result_double(result, value.real());
    const std::string_view bytes = value.bytes();
    if (column.type == ColumnType::kBlob)
      return sqlite3_result_blob64(result, bytes.data(), bytes.size(), SQLITE_STATIC);
    sqlite3_result_text64(result, bytes.data(), bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
  });
}

int read_id(sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
  *id = own(cursor).matches.row();
  return SQLITE_OK;
}

// Without xCreate, the module's name is that of a table which is always there. Without xUpdate, it
// cannot be written.
constexpr sqlite3_module kModule = {.xConnect = connect,
                                    .xBestIndex = best_index,
                                    .xDisconnect = disconnect,
                                    .xOpen = open,
                                    .xClose = close,
                                    .xFilter = filter,
                                    .xNext = next,
                                    .xEof = is_done,
                                    .xColumn = read_column,
                                    .xRowid = read_id};

}  // namespace

VirtualTable::VirtualTable(sqlite3* connection, const Table& served) : table(served) {
  if (sqlite3_create_module(connection, table.name.c_str(), &kModule, this) != SQLITE_OK)
    throw std::bad_alloc();
}

}  // namespace kernlane::sql
