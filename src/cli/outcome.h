#pragma once

#include "cli/commands.h"
#include "record/launcher/session.h"

namespace kernlane::cli {

// Names the trace that was recorded, and prints its summary to standard error.
void report_outcome(const record::Outcome& outcome, Options::Summary when);

}  // namespace kernlane::cli
