#pragma once

#include <memory>
#include <optional>

#include "analysis/parts/part.h"
#include "model/packed/packed_events.h"

namespace kernlane::cli {

// Where a large file's events go as it loads. Null if the answer needs them all in the tables.
std::unique_ptr<PackedEvents> allow_packing(std::optional<Topic> topic, const Question& question);

}  // namespace kernlane::cli
