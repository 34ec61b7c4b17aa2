#pragma once

#include <string>

namespace kernlane::record {

// Whether the executable holds Arm NN, or will load it at its start, even through other libraries.
bool links_armnn(const std::string& path);

// Whether one of this process's descendants has Arm NN's library loaded now.
bool has_descendant_with_armnn();

}  // namespace kernlane::record
