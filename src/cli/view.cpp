#include <fmt/core.h>

#include <memory>

#include "analysis/source/source_text.h"
#include "base/parse.h"
#include "cli/console.h"
#include "cli/invitation.h"
#include "cli/shared_flags.h"
#include "model/warnings.h"
#include "view/pages/routes.h"
#include "view/server.h"
#include "view/timeline/routes.h"

namespace kernlane::cli {
namespace {

struct ViewOptions {
  view::Server::Place place;
  std::vector<std::string> host_names;
  bool stays_closed = false;
};

uint16_t parse_port(const std::string& text) {
  const std::optional<uint16_t> port = parse_whole<uint16_t>(text);
  if (!port) throw UsageError(fmt::format("--port takes a number up to 65535, not '{}'", text));
  return *port;
}

view::Routes make_routes() {
  view::Routes routes;
  view::add_timeline_routes(routes);
  view::add_page_routes(routes);
  return routes;
}

int run_view(const Options& options, ViewOptions asked) {
  require_traces(options);
  const SourceText checked_now(options.question.source_folders);
  SourceText::confine_to_folders();
  asked.host_names.push_back(asked.place.address);
  if (!view::is_loopback(asked.place.address)) asked.host_names.push_back(machine_name());

  const view::Access access(asked.host_names);
  const view::Routes routes = make_routes();
  view::Follower follower(options.traces, {options.question, view::timeline_needs()}, warn);
  view::Server server(asked.place, access, follower, routes);
  follower.open(
      [&] { invite({asked.place.address, server.port(), access.token()}, !asked.stays_closed); });
  if (view::is_unfinished(*follower.latest())) {
    say("the recording has not ended, so the viewer follows it.");
    follower.follow();
  }
  std::ranges::for_each(warnings_of(follower.latest()->trace()), warn);
  server.wait();
  throw Error("the viewer", "its socket was closed", "Start it again");
}

}  // namespace

Command declare_view(CommandFlags& flags, Options& options) {
  const auto asked = std::make_shared<ViewOptions>();
  add_traces(flags, options);
  flags.option("--port", "N", "Listen on this port; 0 takes any (default: 9470, or the next free)",
               [asked](const std::string& text) { asked->place.port = parse_port(text); });
  flags.flag("--no-open", asked->stays_closed, "Only print the URL, and start no browser");
  flags.option("--host", "ADDRESS", "Listen on this address (default: 127.0.0.1)",
               [asked](const std::string& text) {
                 if (text.empty()) throw UsageError("--host takes an address");
                 asked->place.address = text;
               });
  flags.repeated("--allow-host", "NAME", "Answer to this name too, as behind a proxy",
                 [asked](const std::string& name) { asked->host_names.push_back(name); });
  flags.repeated("--source-dir", "FOLDER", "Show lines of the source files in this folder",
                 [&](const std::string& path) { options.question.source_folders.push_back(path); });
  add_step(flags, options.question);
  flags.flag("--mangled", options.question.mangled, "Keep kernel names as the file has them");
  flags.footer("The URL is the first line of standard output. Ctrl-C ends the viewer.");
  return [&options, asked] { return run_view(options, *asked); };
}

}  // namespace kernlane::cli
