#pragma once

#include <vector>

#include "formats/armnn/framer.h"
#include "model/timeline_tables.h"

namespace kernlane::armnn {

// Its texts point into the packet.
struct CounterDirectory {
  std::vector<timeline::CounterDevice> devices;
  std::vector<timeline::CounterSet> sets;
  std::vector<timeline::CounterCategory> categories;
  std::vector<timeline::Counter> counters;  // Each once, however many cores it has.
  // Up to 20.02, whose offsets count from other places.
  bool has_old_layout = false;
  // Some records were malformed, and are left out.
  bool is_damaged = false;
};

CounterDirectory decode_counter_directory(const Packet& packet);

}  // namespace kernlane::armnn
