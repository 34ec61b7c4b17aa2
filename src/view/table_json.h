#pragma once

// Result tables as the page takes them: see `Table` in web/src/api.ts.

#include <span>

#include "result/table.h"
#include "view/json.h"

namespace kernlane::view {

// The page is never sent more rows of a table at once. `total_rows` says how many it has.
inline constexpr size_t kMostRowsSent = 10'000;

void write_table(Json& json, const ResultTable& table);
// Only these rows, which are some of the `total_rows` that the page may ask for.
void write_table(Json& json, const ResultTable& table, std::span<const size_t> rows,
                 size_t total_rows);
// An array of tables.
void write_document(Json& json, const Document& document);

}  // namespace kernlane::view
