#pragma once

#include <string>
#include <string_view>

#include "view/routes.h"
#include "view/session.h"

namespace kernlane::fuzz {

// All of the viewer's routes on one file, with no socket.
class Viewer {
 public:
  // Throws Error.
  Viewer(const std::string& path, view::Session::Setup setup);

  // Returns an outcome, as a Target does. What the server would answer with a 500 escapes.
  std::string ask(std::string_view route, const view::Request& request) const;

 private:
  view::Session session_;
  view::Routes routes_;
};

}  // namespace kernlane::fuzz
