#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "view/access.h"
#include "view/follower.h"
#include "view/routes.h"

namespace kernlane::view {

// Serves the page and its routes under /TOKEN/, on threads of its own, for as long as it lives.
class Server {
 public:
  struct Place {
    std::string address = "127.0.0.1";
    // Without one it tries a few usual ports, so that a tunnel can be reused. 0 takes any.
    std::optional<uint16_t> port;
  };

  // Throws Error if it cannot listen there.
  Server(const Place& place, const Access& access, const Follower& follower, const Routes& routes);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  uint16_t port() const;
  // Returns only if the socket fails.
  void wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kernlane::view
