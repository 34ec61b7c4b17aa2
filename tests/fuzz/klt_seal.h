#pragma once

#include <string>

namespace kernlane::fuzz {

// Fills in each block's checksums and sequence number where they are 0, as they are in the seeds.
// A mutation then reaches the decoder, unless it hits those fields themselves.
std::string seal_klt(std::string file);

}  // namespace kernlane::fuzz
