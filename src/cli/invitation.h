#pragma once

// How the viewer's user gets from the terminal to the page.

#include <cstdint>
#include <string>

namespace kernlane::cli {

struct ViewerAddress {
  std::string address;  // As it was bound.
  uint16_t port = 0;
  std::string token;
};

std::string machine_name();

// Prints the URL. Over SSH it says how to forward the port, and on a desktop it may start a
// browser.
void invite(const ViewerAddress& viewer, bool opens_browser);

}  // namespace kernlane::cli
