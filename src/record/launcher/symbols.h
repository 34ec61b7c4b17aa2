#pragma once

#include "record/launcher/stack_rows.h"

namespace kernlane::record {

// Looks the addresses up with elfutils, after the run, and adds a Symbol row for each function at
// each: inlined ones first. What cannot be named gets no row.
void resolve_symbols(const WantedSymbols& wanted, SourceWriter& writer);

}  // namespace kernlane::record
