#pragma once

#include "model/record_stream.h"
#include "model/trace.h"

namespace kernlane {

// Reads only the columns that `needs` calls for, and makes the core tables and their links.
Trace build_trace(const RecordSupply& supply, const Needs& needs);

class PackedEvents;
// The same, but if the trace proves large, its events go to `packed`, unless that is null, and are
// not yet linked. Needs::arguments must not be set then.
Trace build_trace(const RecordSupply& supply, const Needs& needs, PackedEvents* packed);

}  // namespace kernlane
