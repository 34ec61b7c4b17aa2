#pragma once

#include <optional>

#include "base/time.h"
#include "record/launcher/transcriber.h"

namespace kernlane::record {

// Stores snapshots of the host's clocks, and notices when real time is stepped. CUPTI's times step
// with it, which makes whatever spans that moment too long or too short.
class ClockWatch {
 public:
  void look(Transcriber& into, bool is_last = false);

 private:
  std::optional<Nanos> offset_;
  Nanos next_snapshot_ = 0;
};

}  // namespace kernlane::record
