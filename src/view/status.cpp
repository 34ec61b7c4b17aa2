#include "view/status.h"

#include "analysis/overviews.h"
#include "analysis/parts/part.h"
#include "model/warnings.h"

namespace kernlane::view {

std::vector<std::string> all_warnings(const Trace& trace) {
  std::vector<std::string> warnings = warnings_of(trace);
  if (const std::vector<std::string> repeats = find_repeated_sources(trace); !repeats.empty())
    warnings.push_back(repeats.front());
  return warnings;
}

Reply describe_status(const Follower& follower) {
  const std::shared_ptr<const Session> session = follower.latest();
  Json json;
  json.object([&] {
    json.key("paths").values(follower.paths());
    json.field("rows_read", follower.rows_read()).field("is_growing", follower.is_growing());
    json.key("trace");
    if (!session) {
      json.null();
      return;
    }
    const Trace& trace = session->trace();
    json.object([&] {
      json.field("generation", session->generation());
      json.field("is_unfinished", is_unfinished(*session));
      json.field("span_ns", trace.span.empty() ? 0 : trace.span.end - trace.span.start);
      json.field("events", count_events(trace)).field("gpu_ops", trace.gpu_ops.size());
      json.field("counters", trace.counters.size()).field("networks", trace.networks.size());
      json.key("warnings").values(all_warnings(trace));
      json.key("clock_notes").values(session->clock_notes());
    });
  });
  return Reply::json(json);
}

}  // namespace kernlane::view
