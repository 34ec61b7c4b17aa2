#pragma once

#include <sqlite3.h>

#include "model/trace.h"

namespace kernlane::sql {

// Adds median, percentile, stddev, busy_ns, arg, demangle and REGEXP to SQLite's own.
void add_functions(sqlite3* connection, const Trace& trace);

}  // namespace kernlane::sql
