#pragma once

#include "formats/export/export.h"

namespace kernlane::perfetto {

// Writes Perfetto's protobuf format, as track events.
void write_trace(const Export& exported, Output& output);

}  // namespace kernlane::perfetto
