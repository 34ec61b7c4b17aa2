#pragma once

#include <string_view>

#include "model/schema.h"

namespace kernlane {

// Whether the table's rows say something of a kernel's launch, and have no time but the kernel's.
bool is_of_kernel(const TableSchema& table);

// What the rows of a table of hardware counters, PC samples or their code are to the user. Empty
// for all other tables.
std::string_view describe_measures(const TableSchema& table);

}  // namespace kernlane
