#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

// Inside the library the public names stay apart from its own.
#ifdef KERNLANE_BUILDING_LIBRARY
#define KERNLANE_NAMESPACE kernlane::v1
#else
#define KERNLANE_NAMESPACE kernlane::inline v1
#endif

namespace KERNLANE_NAMESPACE {

// What every call throws when it fails, but for std::bad_alloc. Its text is one line: the subject,
// the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;
};

using Blob = std::vector<uint8_t>;
// A cell of a table, or an argument of a statement. The first means NULL.
using Value = std::variant<std::monostate, int64_t, double, std::string, Blob>;

// The library's release, such as "0.1.0".
std::string release();

}  // namespace KERNLANE_NAMESPACE
