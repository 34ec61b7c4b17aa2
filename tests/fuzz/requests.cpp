// The target that puts odd requests to the viewer of a sound trace.

#include <sstream>

#include "analysis/reports.h"
#include "targets.h"
#include "view/access.h"
#include "view/needs.h"
#include "viewer.h"

namespace kernlane::fuzz {
namespace {

// With these, few requests read the file again.
Needs needs_of_all_reports() {
  Needs needs = Needs::all_columns();
  for (const Report& report : all_reports()) needs = view::both(needs, report.needs);
  return needs;
}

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
  // In a later snapshot of a recording, records are also found by their times.
  static const Viewer viewer(KERNLANE_FIXTURES "/version-1.klt",
                             {.needs = needs_of_all_reports(), .generation = 2});
  static const view::Access access({"viewer.example"});
  std::istringstream lines{std::string(input)};
  std::string route;
  std::getline(lines, route);
  const view::Request request = read_parameters(lines);
  // It stands for the header.
  if (request.has("Host") && !access.accepts_host(request.text("Host"))) return "refused: the host";
  return viewer.ask(route, request);
}

}  // namespace kernlane::fuzz
