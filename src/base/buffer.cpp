#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>

namespace kernlane {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// AddressSanitizer watches only what comes from malloc.
#ifdef KERNLANE_SANITIZED
constexpr size_t kMappedFrom = std::numeric_limits<size_t>::max();
#else
constexpr size_t kMappedFrom = kHugePage / 2;
#endif

bool is_mapped(size_t capacity) { return capacity >= kMappedFrom; }

}  // namespace

Allocation::~Allocation() {
  if (is_mapped(capacity_)) {
    munmap(data_, capacity_);
  } else {
    std::free(data_);
  }
}

void Allocation::grow(size_t bytes) {
  size_t capacity = std::max(bytes, capacity_ * 2);
  if (!is_mapped(capacity)) {
    void* grown = std::realloc(data_, capacity);
    if (grown == nullptr) throw std::bad_alloc();
    data_ = grown;
    capacity_ = capacity;
    return;
  }

  capacity = (capacity + kHugePage - 1) / kHugePage * kHugePage;
  void* grown = is_mapped(capacity_) ? mremap(data_, capacity_, capacity, MREMAP_MAYMOVE)
                                     : mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  madvise(grown, capacity, MADV_HUGEPAGE);  // Only a hint: a refusal costs speed alone.
  if (!is_mapped(capacity_) && data_ != nullptr) {
    std::memcpy(grown, data_, capacity_);
    std::free(data_);
  }
  data_ = grown;
  capacity_ = capacity;
}

}  // namespace kernlane
