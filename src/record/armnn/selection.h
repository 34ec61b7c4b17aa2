#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/armnn/counter_directory.h"

namespace kernlane::record {

struct Selection {
  std::vector<uint16_t> uids;
  std::vector<std::string> notes;  // What the user should know of it.
};

// Finds the words of --counters in a client's directory. No words choose Arm NN's own counters.
Selection select_counters(const armnn::CounterDirectory& directory,
                          const std::vector<std::string>& words, size_t most_uids);

}  // namespace kernlane::record
