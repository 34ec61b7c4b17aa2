#pragma once

#include "model/trace.h"
#include "sql/table.h"

namespace kernlane::sql {

// Every table, with the most useful first. No row is read until a statement asks for it.
Tables make_catalog(const Trace& trace, bool mangled);

// Its parts, in the order in which they are added.
void add_core_tables(const Trace& trace, Tables& tables);
void add_source_tables(const Trace& trace, Tables& tables);
void add_range_work(const Trace& trace, Tables& tables);
void add_record_tables(const Trace& trace, Tables& tables);

// What times count from.
inline Nanos origin_of(const Trace& trace) { return trace.span.empty() ? 0 : trace.span.start; }

}  // namespace kernlane::sql
