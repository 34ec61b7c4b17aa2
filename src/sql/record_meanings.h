#pragma once

#include <string_view>

#include "model/schema.h"

namespace kernlane::sql {

// What the records of hardware counters and of instructions mean. No core table holds them, so
// queries read them as they are. Empty for other tables.
std::string_view meaning_of(const TableSchema& table);
std::string_view meaning_of(const TableSchema& table, std::string_view field);

}  // namespace kernlane::sql
