#pragma once

#include "view/routes.h"

namespace kernlane::timeline {

// What the `lanes`, `counters` and `groups` show between `from` and `to`, in about `buckets` steps.
// `search` or `critical` adds the records to highlight. web/src/timeline/protocol.ts has the shape.
view::Reply reply_viewport(const view::Session& session, const view::Request& request);

}  // namespace kernlane::timeline
