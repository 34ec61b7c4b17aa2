#include "record/launcher/ring_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <bit>

namespace kernlane::record {

std::unique_ptr<RingReader> RingReader::map(const Descriptor& memory) {
  // Memory that could shrink would end the launcher with SIGBUS.
  const int seals = fcntl(memory.get(), F_GET_SEALS);
  struct stat status{};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memory.get(), &status) != 0)
    return nullptr;
  const auto bytes = static_cast<size_t>(status.st_size);
  if (bytes < 2 * wire::kHeaderBytes || !std::has_single_bit(bytes - wire::kHeaderBytes))
    return nullptr;
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (mapping == MAP_FAILED) return nullptr;
  std::unique_ptr<RingReader> reader(new RingReader(mapping, bytes - wire::kHeaderBytes));
  return reader->header_->protocol == wire::kProtocol ? std::move(reader) : nullptr;
}

RingReader::RingReader(void* mapping, size_t ring_bytes)
    : header_(static_cast<wire::RingHeader*>(mapping)),
      bytes_(static_cast<char*>(mapping) + wire::kHeaderBytes),
      ring_bytes_(ring_bytes) {}

RingReader::~RingReader() { munmap(header_, wire::kHeaderBytes + ring_bytes_); }

void RingReader::free_room() {
  if (freed_ == position_) return;
  while (freed_ != position_) {
    const size_t offset = freed_ & (ring_bytes_ - 1);
    const size_t length = std::min<uint64_t>(position_ - freed_, ring_bytes_ - offset);
    std::memset(bytes_ + offset, 0, length);
    freed_ += length;
  }
  header_->consumed.store(freed_, std::memory_order_release);
}

}  // namespace kernlane::record
