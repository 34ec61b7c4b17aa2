#include "model/warnings.h"

#include <fmt/core.h>

#include "base/units.h"

namespace kernlane {

std::string describe_loss(std::string_view name, int64_t count, std::string_view meaning) {
  return fmt::format("{} = {}. {}", name, format_count(count), meaning);
}

std::vector<std::string> warnings_of(const Trace& trace) {
  std::vector<std::string> warnings;
  if (trace.losses.partial()) warnings.emplace_back("this trace is partial");
  for (const Loss& loss : trace.losses.all())
    warnings.push_back(describe_loss(loss.name, loss.count, loss.meaning));
  warnings.insert(warnings.end(), trace.doubts.begin(), trace.doubts.end());
  return warnings;
}

}  // namespace kernlane
