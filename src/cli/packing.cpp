#include "cli/packing.h"

#include <cstdlib>

#include "base/parse.h"

namespace kernlane::cli {

std::unique_ptr<PackedEvents> allow_packing(std::optional<Topic> topic, const Question& question) {
  if (topic != Topic::kSummary || !can_summarize_packed(question)) return nullptr;
  // So many fit 2 GB in the tables, whatever their kind.
  constexpr uint32_t kMostUnpacked = 16'000'000;
  constexpr const char* kVariable = "KERNLANE_PACK_ABOVE";
  const char* chosen = std::getenv(kVariable);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return std::make_unique<PackedEvents>(chosen != nullptr ? parse_number(kVariable, chosen)
                                                          : kMostUnpacked);
}

}  // namespace kernlane::cli
