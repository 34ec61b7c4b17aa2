#pragma once

#include <memory>

#include "formats/reader.h"
#include "formats/sqlite/database.h"

namespace kernlane::nvprof {

bool is_profile(const sqlite::Database& database);

// Tables and columns are found by name, since Version alone does not fix them. Those that this
// release does not know are passed on as they are, to a sink that wants them.
std::unique_ptr<Reader> open(std::unique_ptr<sqlite::Database> database);

}  // namespace kernlane::nvprof
