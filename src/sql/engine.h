#pragma once

// SQL over a Trace. docs/sql.md describes the tables and functions.

#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string_view>

#include "model/trace.h"
#include "result/table.h"

namespace kernlane::sql {

inline constexpr size_t kLongestStatement = size_t{16} << 20;

struct Statement {
  std::string_view text;
  std::string_view origin = "SQL";  // What errors call it.
};

struct RunOptions {
  size_t most_rows = SIZE_MAX;  // If there are more, the result has a note that says so.
  std::stop_token stop;         // A request from any thread makes run() throw Interrupted.
  // For people: units from the columns' names. Otherwise numbers keep every digit in any format.
  bool readable = false;
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("the query was interrupted") {}
};

// Runs queries, on one thread at a time. It changes nothing in the trace, which must outlive it.
class Engine {
 public:
  explicit Engine(const Trace& trace, bool mangled = false);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // What a trace must be loaded with for this statement. In one that was not, columns are NULL and
  // tables lack rows. Throws Error if the text is not one valid query.
  static Needs needs_of(const Statement& statement);

  // The result owns its values. Throws Error.
  ResultTable run(const Statement& statement, const RunOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Every column of every table, a row each.
ResultTable list_columns();
// The same for people: a part for each table, and one for all the record tables.
Document describe_tables();

}  // namespace kernlane::sql
