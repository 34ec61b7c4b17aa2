#pragma once

#include <string>
#include <string_view>

namespace kernlane {

// The C++ name behind a mangled symbol. Anything else comes back unchanged.
std::string demangle(std::string_view symbol);

}  // namespace kernlane
