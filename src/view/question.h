#pragma once

#include "view/routes.h"
#include "view/session.h"

namespace kernlane::view {

// The session's question with the request's filters, which mean what the command line's do: `from`
// and `to` in nanoseconds, the lists `device`, `stream`, `process` and `by`, `match` (--name) and
// `range`.
Question question_of(const Session& session, const Request& request);

}  // namespace kernlane::view
