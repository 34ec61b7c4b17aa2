#include "sql/engine.h"

#include <fmt/core.h>

#include <deque>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "model/activity.h"
#include "sql/catalog.h"
#include "sql/connection.h"
#include "sql/functions.h"
#include "sql/result_rows.h"
#include "sql/virtual_table.h"

namespace kernlane::sql {
namespace {

// One statement's time on the connection. It leaves no index behind.
class Turn {
 public:
  Turn(sqlite3* connection, std::deque<VirtualTable>& tables, std::stop_token stop)
      : connection_(connection), tables_(tables), stop_(std::move(stop)) {
    constexpr int kStepsBetweenChecks = 10'000;
    const auto must_stop = [](void* token) {
      return static_cast<std::stop_token*>(token)->stop_requested() ? 1 : 0;
    };
    if (stop_.stop_requested()) throw Interrupted();
    sqlite3_progress_handler(connection_, kStepsBetweenChecks, must_stop, &stop_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    sqlite3_progress_handler(connection_, 0, nullptr, nullptr);
    for (VirtualTable& table : tables_) table.use.reset();
  }

 private:
  sqlite3* connection_;
  std::deque<VirtualTable>& tables_;
  std::stop_token stop_;
};

Unit readable_unit(std::string_view name, ResultRows::Contents contents) {
  if (contents.texts && !contents.integers && !contents.reals) return Unit::kText;
  const bool is_instant =
      name == "start_ns" || name == "end_ns" || name == "time_ns" || name == "timestamp_ns";
  if (is_instant && !contents.reals) return Unit::kInstant;
  if (name.ends_with("_ns")) return Unit::kNanos;
  if (name.ends_with("bytes")) return Unit::kBytes;
  return contents.reals ? Unit::kReal : Unit::kId;
}

// Keys are distinct, as JSON needs: a second `name` is `name:2`.
void add_fields(sqlite3_stmt* query, const ResultRows& rows, bool readable, ResultTable& table) {
  const auto keep = [&](std::string text) {
    const Cell kept = table.keep(std::move(text));
    return kept == Cell{} ? std::string_view("") : std::get<std::string_view>(kept);
  };
  std::set<std::string> keys;
  bool has_symbol = false;
  for (int column = 0; column < sqlite3_column_count(query); ++column) {
    const char* given = sqlite3_column_name(query, column);
    if (given == nullptr) throw std::bad_alloc();
    const std::string name = given;
    std::string key = name;
    for (int count = 2; !keys.insert(key).second; ++count) key = fmt::format("{}:{}", name, count);
    Unit unit =
        readable ? readable_unit(name, rows.contents(static_cast<size_t>(column))) : Unit::kReal;
    // A table has room for one long name.
    if (unit == Unit::kText && name == "name" && !std::exchange(has_symbol, true))
      unit = Unit::kSymbol;
    table.fields.push_back({keep(key), keep(printable(key)), unit});
  }
}

}  // namespace

struct Engine::State {
  Tables tables;
  std::deque<VirtualTable> served;
  Connection connection;
};

Engine::Engine(const Trace& trace, bool mangled) : state_(std::make_unique<State>()) {
  state_->tables = make_catalog(trace, mangled);
  for (const Table& table : state_->tables)
    state_->served.emplace_back(state_->connection.get(), table);
  add_functions(state_->connection.get(), trace);
}

Engine::~Engine() = default;

// From the columns that SQLite plans to read. Its authorizer is not told of those in USING.
Needs Engine::needs_of(const Statement& statement) {
  const Trace empty;
  const Engine engine(empty);
  State& state = *engine.state_;
  state.connection.prepare(statement);

  Needs needs;
  NeedBits bits = 0;
  for (const VirtualTable& served : state.served) {
    if (!served.use) continue;
    bits |= served.table.needs;
    if (served.table.records != nullptr) needs.details.push_back(served.table.records);
    for (size_t index = 0; const TableColumn& column : served.table.columns) {
      if (!served.use->reads(index++)) continue;
      bits |= column.needs;
      // Ids are the same from one statement to the next only if their table is whole.
      if (!column.refers_to.empty()) bits |= table_named(state.tables, column.refers_to).needs;
    }
  }
  needs.links = (bits & kLinks) != 0;
  needs.streams = (bits & kStreams) != 0;
  needs.shapes = (bits & kShapes) != 0;
  needs.grids = (bits & kGrids) != 0;
  needs.copies = (bits & kCopies) != 0;
  needs.statuses = (bits & kStatuses) != 0;
  needs.arguments = (bits & kArguments) != 0;
  if ((bits & kRecordStrings) != 0) needs.details.push_back(&activity::StringTable::schema);
  return needs;
}

ResultTable Engine::run(const Statement& statement, const RunOptions& options) {
  const Connection& connection = state_->connection;
  const Turn turn(connection.get(), state_->served, options.stop);
  const Prepared query = connection.prepare(statement);

  ResultTable table;
  table.key = "query";
  table.empty_reason = "The query gave no rows.";
  const auto rows =
      std::make_shared<ResultRows>(static_cast<size_t>(sqlite3_column_count(query.get())));
  for (int status = 0; (status = sqlite3_step(query.get())) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) connection.fail(statement);
    if (rows->size() == options.most_rows) {
      table.notes.push_back(fmt::format("The result was cut after {}.",
                                        count_of(static_cast<int64_t>(rows->size()), "row")));
      break;
    }
    rows->add(query.get());
  }
  add_fields(query.get(), *rows, options.readable, table);
  table.make_rows(rows->size(),
                  [rows](size_t row, std::span<Cell> cells) { rows->read(row, cells); });
  return table;
}

}  // namespace kernlane::sql
