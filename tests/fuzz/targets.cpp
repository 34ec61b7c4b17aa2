#include "targets.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "analysis/source/source_text.h"
#include "base/parallel.h"

namespace kernlane::fuzz {

Target set_up_target(std::span<char* const> arguments) {
  constexpr auto kTargets =
      std::to_array<std::pair<std::string_view, Target>>({{"--target=klt", try_klt},
                                                          {"--target=json", try_json},
                                                          {"--target=armnn", try_armnn},
                                                          {"--target=sqlite", try_sqlite},
                                                          {"--target=pcsampling", try_pcsampling},
                                                          {"--target=requests", try_request}});
  // Starting threads would cost more than a small input does.
  set_thread_count(1);
  // No made-up path is opened.
  SourceText::confine_to_folders();
  for (const auto& [flag, target] : kTargets) {
    for (const char* argument : arguments) {
      if (argument == flag) return target;
    }
  }
  fmt::print(stderr, "Give one of:\n");
  for (const auto& [flag, target] : kTargets) fmt::print(stderr, "  {}\n", flag);
  std::exit(2);
}

}  // namespace kernlane::fuzz
