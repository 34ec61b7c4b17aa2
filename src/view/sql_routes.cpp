#include "view/sql_routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <numeric>
#include <thread>

#include "base/units.h"
#include "sql/engine.h"
#include "view/session.h"
#include "view/table_json.h"

namespace kernlane::view {
namespace {

// A cancel can overtake its query, so whichever comes first makes the switch.
class CancelSwitches {
 public:
  std::stop_source of(int64_t id) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(recent_, id, &Entry::first);
    if (found != recent_.end()) return found->second;
    if (recent_.size() == kMostKept) recent_.pop_front();
    return recent_.emplace_back(id, std::stop_source()).second;
  }

 private:
  using Entry = std::pair<int64_t, std::stop_source>;
  static constexpr size_t kMostKept = 1024;

  std::mutex mutex_;
  std::deque<Entry> recent_;
};

// Stops a query when its time is up, unless the thread is destroyed before.
std::jthread start_timer(std::chrono::nanoseconds time, const std::stop_source& query) {
  return std::jthread([time, query](const std::stop_token& finished) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, finished, time, [] { return false; });
    if (!finished.stop_requested()) query.request_stop();
  });
}

ResultTable run(const Session& session, const std::string& text, QueryLimits limits,
                const std::stop_token& cancelled) {
  const sql::Statement statement{text};
  const std::shared_ptr<const Scope> scope = session.load(sql::Engine::needs_of(statement));
  const std::stop_source stop;
  const std::stop_callback on_cancel(cancelled, [&stop] { stop.request_stop(); });
  const std::jthread timer = start_timer(limits.time, stop);
  return sql::Engine(scope->trace, scope->question.mangled)
      .run(statement, {.most_rows = limits.rows, .stop = stop.get_token(), .readable = true});
}

Reply answer(const Session& session, const Request& request, QueryLimits limits,
             CancelSwitches& switches) {
  const std::optional<int64_t> id = request.optional_integer("id");
  const std::stop_token cancelled = id ? switches.of(*id).get_token() : std::stop_token();
  try {
    const ResultTable table = run(session, request.text("text"), limits, cancelled);
    std::vector<size_t> rows(table.row_count());
    std::iota(rows.begin(), rows.end(), size_t{0});
    Json json;
    write_table(json, table, rows, rows.size());
    return Reply::json(json);
  } catch (const sql::Interrupted&) {
    if (cancelled.stop_requested()) throw HttpError(409, "The query was cancelled.");
    throw HttpError(422,
                    fmt::format("The query was stopped after {}. --query-time raises the limit.",
                                format_duration(static_cast<double>(limits.time.count()))));
  }
}

}  // namespace

void add_sql_routes(Routes& routes, QueryLimits limits) {
  const auto switches = std::make_shared<CancelSwitches>();
  routes.get("sql", [limits, switches](const Session& session, const Request& request) {
    return answer(session, request, limits, *switches);
  });
  routes.get("sql/cancel", [switches](const Session& /*session*/, const Request& request) {
    switches->of(request.integer("id")).request_stop();
    return Reply::json(Json().null());
  });
  routes.get("sql/schema", [](const Session& /*session*/, const Request& /*request*/) {
    return Reply::table(sql::list_columns());
  });
}

}  // namespace kernlane::view
