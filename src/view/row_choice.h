#pragma once

#include "result/table.h"
#include "view/routes.h"

namespace kernlane::view {

// A page of a table that may have millions of rows. The request gives `offset` and `limit`, and may
// give `filter` (a text that some cell must hold, in either case), `sort` (a field's key) and
// `descending`. web/src/columns.ts does the same for tables that the page has whole.
Reply reply_with_rows(const ResultTable& table, const Request& request);

}  // namespace kernlane::view
