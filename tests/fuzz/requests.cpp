// The target that calls the viewer's routes, with no socket.

#include <fmt/core.h>

#include <sstream>

#include "analysis/reports.h"
#include "base/error.h"
#include "targets.h"
#include "view/access.h"
#include "view/diff_routes.h"
#include "view/needs.h"
#include "view/pages/routes.h"
#include "view/report_routes.h"
#include "view/session.h"
#include "view/sql_routes.h"
#include "view/timeline/routes.h"
#include "well_formed.h"

namespace kernlane::fuzz {
namespace {

// With these, few requests read the file again.
Needs needs_of_all_reports() {
  Needs needs = Needs::all_columns();
  for (const Report& report : all_reports()) needs = view::both(needs, report.needs);
  return needs;
}

struct Viewer {
  Viewer() {
    view::add_timeline_routes(routes);
    view::add_page_routes(routes);
    view::add_report_routes(routes);
    view::add_sql_routes(routes, {.time = std::chrono::seconds(1), .rows = 100});
    view::add_diff_routes(routes, {.viewed = paths});
  }

  std::vector<std::string> paths = {KERNLANE_FIXTURES "/version-1.klt"};
  // In a later snapshot of a recording, records are also found by their times.
  view::Session session{Inputs(paths, [](const std::string& /*warning*/) {}),
                        {.needs = needs_of_all_reports(), .generation = 2}};
  view::Access access{{"viewer.example"}};
  view::Routes routes;
};

view::Request read_parameters(std::istream& lines) {
  view::Request::Parameters parameters;
  for (std::string line; std::getline(lines, line);) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos)
      parameters.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  return view::Request(std::move(parameters));
}

}  // namespace

std::string try_request(std::string_view input) {
  static const Viewer viewer;
  std::istringstream lines{std::string(input)};
  std::string route;
  std::getline(lines, route);
  const view::Request request = read_parameters(lines);
  // It stands for the header.
  if (request.has("Host") && !viewer.access.accepts_host(request.text("Host")))
    return "refused: the host";
  const view::Routes::Handler* handler = viewer.routes.find(route);
  if (handler == nullptr) return "refused: the route";
  const auto refusal = [](const std::exception& error) {
    return fmt::format("refused: {}", error.what());
  };
  try {
    const view::Reply reply = (*handler)(viewer.session, request);
    if (reply.content_type == "application/json") require_json(reply.body);
    return "read:";
  } catch (const view::HttpError& error) {
    return refusal(error);
  } catch (const UsageError& error) {
    return refusal(error);
  } catch (const Error& error) {
    return refusal(error);
  }
}

}  // namespace kernlane::fuzz
