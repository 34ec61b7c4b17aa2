#pragma once

#include <string_view>

#include "base/error.h"
#include "kernlane/common.h"

namespace kernlane::v1 {

[[noreturn]] inline void fail(std::string_view subject, std::string_view cause,
                              std::string_view remedy) {
  throw Error(kernlane::Error(subject, cause, remedy).what());
}

// Runs the library's own code, whose errors a program can catch only as the public type.
template <class Call>
auto publicly(const Call& call) {
  try {
    return call();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

}  // namespace kernlane::v1
