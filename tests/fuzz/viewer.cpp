#include "viewer.h"

#include "base/error.h"
#include "view/diff_routes.h"
#include "view/pages/routes.h"
#include "view/report_routes.h"
#include "view/sql_routes.h"
#include "view/timeline/routes.h"
#include "well_formed.h"

namespace kernlane::fuzz {

Viewer::Viewer(const std::string& path, view::Session::Setup setup)
    : session_(Inputs({&path, 1}, [](const std::string& /*warning*/) {}), std::move(setup)) {
  view::add_timeline_routes(routes_);
  view::add_page_routes(routes_);
  view::add_report_routes(routes_);
  view::add_sql_routes(routes_, {.time = std::chrono::seconds(5), .rows = 100});
  view::add_diff_routes(routes_, {.viewed = {path}});
}

std::string Viewer::ask(std::string_view route, const view::Request& request) const {
  const std::string refused = "refused: ";
  const view::Routes::Handler* handler = routes_.find(route);
  if (handler == nullptr) return refused + "the route";
  try {
    const view::Reply reply = (*handler)(session_, request);
    if (reply.content_type == "application/json") require_json(reply.body);
    return "read:";
  } catch (const view::HttpError& error) {
    return refused + error.what();
  } catch (const UsageError& error) {
    return refused + error.what();
  } catch (const Error& error) {
    return refused + error.what();
  }
}

}  // namespace kernlane::fuzz
