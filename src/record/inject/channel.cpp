#include "record/inject/channel.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdarg>
#include <cstdio>

#include "base/descriptor.h"
#include "base/durations.h"
#include "record/inject/handover.h"
#include "record/inject/process.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace kernlane::inject {
namespace {

using wire::RecordType;
using wire::RecordWord;
using wire::RingHeader;

// A launcher that frees no room for this long is dead or stuck.
constexpr int64_t kPatience = kSecond;
constexpr int64_t kNap = 200'000;

enum class Opening : uint8_t { kNotTried, kUnderWay, kDone };
std::atomic<Opening> opening{Opening::kNotTried};
std::atomic<RingHeader*> the_ring{nullptr};
// Where the launcher stood when patience last ran out. Nobody waits again until it has moved.
std::atomic<uint64_t> given_up_at{UINT64_MAX};

char* place_of(RingHeader& ring, uint64_t position) {
  return reinterpret_cast<char*>(&ring) + wire::kHeaderBytes + (position & (ring.ring_bytes - 1));
}

// The launcher orders a record's writer before the next writer of those bytes. It is another
// process, so ThreadSanitizer has to be told.
void hand_to_launcher([[maybe_unused]] RingHeader& ring) {
#ifdef __SANITIZE_THREAD__
  __tsan_release(&ring.consumed);
#endif
}

void store_word(char* place, RecordWord word) {
  std::atomic_ref(*reinterpret_cast<uint64_t*>(place)).store(word.bits, std::memory_order_release);
}

bool wait_for_progress(RingHeader& ring, uint64_t consumed) {
  if (settings().has(wire::kNeverWait) || consumed == given_up_at.load(std::memory_order_relaxed))
    return false;
  const KeepErrno keep;
  // Naps are counted, not timed, so a job that was suspended does not give up as it wakes.
  const int64_t began = steady_now();
  for (int64_t naps = 0; ring.consumed.load(std::memory_order_acquire) == consumed; ++naps) {
    if (naps * kNap >= kPatience / 2 && steady_now() - began >= kPatience) {
      given_up_at.store(consumed, std::memory_order_relaxed);
      break;
    }
    sleep_for(kNap);
  }
  count(wire::Count::kWaitedNanos, static_cast<uint64_t>(steady_now() - began));
  return ring.consumed.load(std::memory_order_acquire) != consumed;
}

char* reserve(RingHeader& ring, size_t bytes) {
  if (bytes > ring.ring_bytes / 4) return nullptr;
  while (true) {
    const uint64_t consumed = ring.consumed.load(std::memory_order_acquire);
    uint64_t position = ring.reserved.load(std::memory_order_relaxed);
    const size_t to_the_end = ring.ring_bytes - (position & (ring.ring_bytes - 1));
    const size_t padding = bytes > to_the_end ? to_the_end : 0;
    if (position + padding + bytes - consumed > ring.ring_bytes) {
      if (ring.consumed.load(std::memory_order_acquire) == consumed &&
          !wait_for_progress(ring, consumed))
        return nullptr;
    } else if (ring.reserved.compare_exchange_weak(position, position + padding + bytes,
                                                   std::memory_order_acq_rel)) {
      if (padding != 0)
        store_word(place_of(ring, position),
                   RecordWord::of(RecordType::kPadding, padding - RecordWord::kBytes));
      return place_of(ring, position + padding);
    }
  }
}

void send_command_line() {
  char arguments[1000];
  const Descriptor file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  const ssize_t length = read(file.get(), arguments, sizeof arguments);
  send(RecordType::kName, wire::Name{.kind = wire::ObjectKind::kProcess},
       {arguments, length > 0 ? static_cast<size_t>(length) : 0});
}

void send_notice(wire::Notice::Loss loss, const char* format, va_list values) {
  char text[600];
  std::vsnprintf(text, sizeof text, format, values);
  send(RecordType::kNotice, wire::Notice{loss}, text);
}

}  // namespace

RingHeader* open_channel() {
  if (RingHeader* ring = the_ring.load(std::memory_order_acquire)) return ring;
  const KeepErrno keep;
  if (Opening expected = Opening::kNotTried;
      opening.compare_exchange_strong(expected, Opening::kUnderWay)) {
    the_ring = hand_over_new_ring();
    opening = Opening::kDone;
    send_command_line();
  }
  while (opening != Opening::kDone) sleep_for(kNap);
  return the_ring;
}

void forget_channel() {
  if (RingHeader* ring = the_ring.exchange(nullptr))
    munmap(ring, wire::kHeaderBytes + ring->ring_bytes);
  given_up_at = UINT64_MAX;
  opening = Opening::kNotTried;
}

void count(wire::Count what, uint64_t amount) {
  if (RingHeader* ring = open_channel())
    ring->counts[static_cast<size_t>(what)].fetch_add(amount, std::memory_order_relaxed);
}

bool send_bytes(RecordType type, std::string_view first, std::string_view second,
                std::string_view third) {
  RingHeader* ring = open_channel();
  const size_t content_bytes = first.size() + second.size() + third.size();
  char* record = ring != nullptr ? reserve(*ring, RecordWord::size_for(content_bytes)) : nullptr;
  if (record == nullptr) return false;
  // The size goes first, so that the launcher can step over a record whose writer was killed.
  store_word(record, RecordWord::of(RecordType::kUnfinished, content_bytes));
  std::atomic_signal_fence(std::memory_order_seq_cst);
  char* next = record + RecordWord::kBytes;
  for (const std::string_view part : {first, second, third})
    next = std::ranges::copy(part, next).out;
  store_word(record, RecordWord::of(type, content_bytes));
  hand_to_launcher(*ring);
  return true;
}

void notice(const char* format, ...) {
  va_list values;
  va_start(values, format);
  send_notice(wire::Notice::kNothing, format, values);
  va_end(values);
}

void notice_of_loss(const char* format, ...) {
  va_list values;
  va_start(values, format);
  send_notice(wire::Notice::kGpuRecords, format, values);
  va_end(values);
}

void notice_of_lost_counters(const char* format, ...) {
  va_list values;
  va_start(values, format);
  send_notice(wire::Notice::kCounters, format, values);
  va_end(values);
}

}  // namespace kernlane::inject
