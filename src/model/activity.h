#pragma once

// The row structs of CUPTI's activity tables.

#include "kernlane/activity_tables.h"
#include "model/schema.h"

namespace kernlane::activity {

KERNLANE_ACTIVITY_TABLES(KERNLANE_ROW_STRUCT)

}  // namespace kernlane::activity
