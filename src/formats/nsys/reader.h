#pragma once

#include <memory>

#include "formats/reader.h"
#include "formats/sqlite/database.h"

namespace kernlane::nsys {

// Whether `nsys export` made the database.
bool is_export(const sqlite::Database& database);

// The reader keeps `folder`, if the database lies in one, for as long as it needs the file.
std::unique_ptr<Reader> open(std::unique_ptr<sqlite::Database> database,
                             std::unique_ptr<TemporaryFolder> folder = nullptr);

}  // namespace kernlane::nsys
