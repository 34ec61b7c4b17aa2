#include "record/launcher/followed_process.h"

#include <poll.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "base/bytes.h"

namespace kernlane::record {

FollowedProcess::FollowedProcess(int pid, std::unique_ptr<RingReader> ring,
                                 std::shared_ptr<Transcriber> transcriber, Output* raw)
    : pid_(pid),
      handle_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
      ring_(std::move(ring)),
      transcriber_(std::move(transcriber)),
      raw_(raw) {}

bool FollowedProcess::is_alive() const {
  // Before Linux 5.3 there are no handles, and a process counts as alive until it is collected.
  if (!handle_.valid()) return kill(pid_, 0) == 0 || errno != ESRCH;
  pollfd ended{handle_.get(), POLLIN, 0};
  return poll(&ended, 1, 0) <= 0;
}

bool FollowedProcess::drain(RingReader::Writers writers) {
  std::string copy;
  const bool is_busy = ring_->drain(writers, [&](wire::RecordType type, std::string_view content) {
    transcriber_->take(type, content);
    if (raw_ != nullptr)
      copy.append(bytes_of(pid_))
          .append(bytes_of(wire::RecordWord::of(type, content.size())))
          .append(content);
  });
  if (!copy.empty()) raw_->write(copy);
  return is_busy;
}

void FollowedProcess::flush() {
  using wire::Count;
  transcriber_->flush();
  transcriber_->add_loss(loss::kDroppedByCupti, ring_->take(Count::kDroppedByCupti));
  transcriber_->add_loss(loss::kDroppedGpuRecord, ring_->take(Count::kDroppedCupti));
  transcriber_->add_loss(loss::kDroppedNvtxRecord, ring_->take(Count::kDroppedNvtx));
  transcriber_->add_loss(loss::kUnreadableRecord, ring_->take(Count::kUnknownRecords));
  transcriber_->add_loss(loss::kUnpairedRangeEnd, ring_->take(Count::kUnmatchedPops));
}

void FollowedProcess::finish() {
  drain(RingReader::Writers::kGone);
  flush();
  if (ring_->is_damaged()) transcriber_->add_loss(loss::kDamagedRing);
  if (ring_->gpu_state() == wire::GpuState::kTracing)
    transcriber_->add_loss(loss::kUnflushedProcess);
  transcriber_->finish();
}

Nanos FollowedProcess::take_waiting_time() {
  return static_cast<Nanos>(ring_->take(wire::Count::kWaitedNanos));
}

}  // namespace kernlane::record
