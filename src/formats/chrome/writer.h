#pragma once

#include "formats/export/export.h"

namespace kernlane::chrome {

// Writes Chrome's JSON trace format as Kineto spells it, one event a line.
void write_trace(const Export& exported, Output& output);

}  // namespace kernlane::chrome
