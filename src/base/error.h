#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace kernlane {

// A failure that the user can act on. Its text is one line: "subject: cause. Remedy."
class Error : public std::runtime_error {
 public:
  Error(std::string_view subject, std::string_view cause, std::string_view remedy);
};

// The command line asks for something that makes no sense.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The C library's text for an errno value.
std::string system_message(int error_number);

}  // namespace kernlane
