#pragma once

#include <string>
#include <vector>

#include "model/trace.h"

namespace kernlane {

std::string describe_loss(std::string_view name, int64_t count, std::string_view meaning);

// The losses and doubts, a sentence each, for results that do not list them.
std::vector<std::string> warnings_of(const Trace& trace);

}  // namespace kernlane
