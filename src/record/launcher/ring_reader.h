#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/descriptor.h"
#include "record/wire/ring.h"

namespace kernlane::record {

// The launcher's end of one process's ring. A stray pointer in the program can write anything
// there, so nothing that is read from it is trusted.
class RingReader {
 public:
  // Null unless `memory` is a ring of this release.
  static std::unique_ptr<RingReader> map(const Descriptor& memory);
  RingReader(const RingReader&) = delete;
  RingReader& operator=(const RingReader&) = delete;
  ~RingReader();

  enum class Writers : uint8_t { kAlive, kGone };

  // Calls visit(type, content) for the records that are ready, and frees their room. Returns
  // whether there were so many that it should be called again at once. While writers live it stops
  // at an unfinished record, and after a fair share.
  template <class Visit>
  bool drain(Writers writers, const Visit& visit) {
    const uint64_t first = position_;
    const uint64_t waiting = header_->reserved.load(std::memory_order_acquire) - position_;
    is_damaged_ = is_damaged_ || waiting > ring_bytes_;
    const uint64_t end =
        position_ +
        (writers == Writers::kGone ? waiting : std::min<uint64_t>(waiting, ring_bytes_ / 8));
    while (position_ < end && !is_damaged_) {
      const size_t offset = position_ & (ring_bytes_ - 1);
      const wire::RecordWord word{std::atomic_ref(*reinterpret_cast<uint64_t*>(bytes_ + offset))
                                      .load(std::memory_order_acquire)};
      const bool is_unfinished = word.type() == wire::RecordType::kUnfinished;
      if (is_unfinished && writers == Writers::kAlive) break;
      const size_t size = wire::RecordWord::size_for(word.content_bytes());
      is_damaged_ = size > ring_bytes_ - offset || size > first + waiting - position_;
      if (is_damaged_) break;
      if (!is_unfinished && word.type() != wire::RecordType::kPadding) {
        visit(word.type(),
              std::string_view(bytes_ + offset + wire::RecordWord::kBytes, word.content_bytes()));
      }
      position_ += size;
      if (position_ - freed_ >= kFreedAtOnce) free_room();
    }
    free_room();
    return position_ - first >= ring_bytes_ / 128;
  }

  int pid() const { return header_->pid; }
  bool is_damaged() const { return is_damaged_; }
  // Reading a count resets it.
  uint64_t take(wire::Count count) {
    return header_->counts[static_cast<size_t>(count)].exchange(0);
  }
  wire::GpuState gpu_state() const { return header_->gpu_state; }

 private:
  static constexpr size_t kFreedAtOnce = size_t{64} << 10;

  RingReader(void* mapping, size_t ring_bytes);
  void free_room();

  wire::RingHeader* header_;
  char* bytes_;
  size_t ring_bytes_;
  uint64_t position_ = 0;
  uint64_t freed_ = 0;
  bool is_damaged_ = false;
};

}  // namespace kernlane::record
