// Usage: fuzz-target --target=NAME FILE...
// Prints what came of each file.

#include <fmt/core.h>

#include "base/input_file.h"
#include "targets.h"

// NOLINTNEXTLINE(bugprone-exception-escape): one that does is a finding.
int main(int count, char** values) {
  const std::span arguments(values, static_cast<size_t>(count));
  const kernlane::fuzz::Target target = kernlane::fuzz::set_up_target(arguments);
  for (const char* path : arguments.subspan(2)) {
    const kernlane::InputFile file(path, path);
    fmt::print("{}\n", target(file.peek(0, file.size())));
  }
}
