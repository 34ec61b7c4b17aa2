#include "base/error.h"

#include <system_error>

namespace kernlane {

Error::Error(std::string_view subject, std::string_view cause, std::string_view remedy)
    : std::runtime_error(
          std::string(subject).append(": ").append(cause).append(". ").append(remedy).append(".")) {
}

std::string system_message(int error_number) {
  return std::generic_category().message(error_number);
}

}  // namespace kernlane
