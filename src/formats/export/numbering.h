#pragma once

#include <vector>

#include "model/tracks.h"

namespace kernlane {

// The pids and tids in an exported file. Viewers know a process only by its pid, so the first to
// have a number keeps it, and the rest get numbers that no system gives out.
class Numbering {
 public:
  Numbering(const Trace& trace, const std::vector<Track>& tracks);

  uint32_t pid(ProcessId process) const { return processes_[process]; }
  // Kineto writes a GPU as a process whose pid is its number, and a stream as a thread of that.
  uint32_t pid(ProcessId process, DeviceId device) const {
    return device.valid() ? devices_[device] : pid(process);
  }
  uint32_t tid(size_t track, uint32_t row) const { return tids_[track][row]; }

 private:
  Column<ProcessId, uint32_t> processes_;
  Column<DeviceId, uint32_t> devices_;
  std::vector<std::vector<uint32_t>> tids_;
};

}  // namespace kernlane
