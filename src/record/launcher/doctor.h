#pragma once

#include "result/table.h"

namespace kernlane::record {

// What this machine can record, and how to mend what it cannot: a row for each check.
ResultTable examine_machine();

}  // namespace kernlane::record
