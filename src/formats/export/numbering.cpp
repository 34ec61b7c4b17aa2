#include "formats/export/numbering.h"

#include <set>

namespace kernlane {
namespace {

// Above the highest pid of Linux.
constexpr uint32_t kFirstSpare = 5'000'000;

class Numbers {
 public:
  // kNoNumber if it is taken within the group.
  uint32_t claim(uint32_t group, uint32_t number) {
    if (number == kNoNumber || !claimed_.emplace(group, number).second) return kNoNumber;
    used_.insert(number);
    return number;
  }

  // After all claims.
  void fill(std::span<uint32_t> numbers) {
    for (uint32_t& number : numbers) {
      if (number != kNoNumber) continue;
      while (used_.contains(next_)) ++next_;
      number = next_++;
    }
  }

 private:
  std::set<std::pair<uint32_t, uint32_t>> claimed_;
  std::set<uint32_t> used_;
  uint32_t next_ = kFirstSpare;
};

// Viewers take 32 bits, and Arm NN's thread ids have 64.
uint32_t own_tid(const Trace& trace, const Track& track) {
  if (track.kind == TrackKind::kStream && track.stream.valid())
    return trace.streams.number[track.stream];
  const int64_t tid = track.thread.valid() ? trace.threads.tid[track.thread] : 0;
  return tid > 0 && tid < kNoNumber ? static_cast<uint32_t>(tid) : kNoNumber;
}

}  // namespace

Numbering::Numbering(const Trace& trace, const std::vector<Track>& tracks) {
  Numbers pids;
  for (const uint32_t pid : trace.processes.pid)
    processes_.push_back(pids.claim(0, pid != 0 && pid <= INT32_MAX ? pid : kNoNumber));
  for (const uint32_t ordinal : trace.devices.ordinal) devices_.push_back(pids.claim(0, ordinal));
  pids.fill(processes_);
  pids.fill(devices_);

  Numbers tids;
  for (const Track& track : tracks) {
    tids_.emplace_back(track.rows, kNoNumber).front() =
        tids.claim(pid(track.process, track.device), own_tid(trace, track));
  }
  // A viewer takes the thread whose tid is the pid for the main one.
  for (const uint32_t pid : processes_) tids.claim(pid, pid);
  for (std::vector<uint32_t>& rows : tids_) tids.fill(rows);
}

}  // namespace kernlane
