#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "klt_mutation.h"
#include "targets.h"

namespace {
kernlane::fuzz::Target target = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  target = kernlane::fuzz::set_up_target({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t largest_size);

// Most of libFuzzer's own mutations move what follows, which spoils every later offset of a binary
// format.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t largest_size,
                                          unsigned seed) {
  using namespace kernlane::fuzz;
  std::minstd_rand random(seed);
  const bool is_text = target == try_json || target == try_request;
  if (size == 0 || is_text || random() % 4 == 0) return LLVMFuzzerMutate(data, size, largest_size);
  if (target == try_klt && random() % 4 != 0 &&
      change_klt_number({reinterpret_cast<char*>(data), size}, random))
    return size;
  const size_t start = random() % size;
  const size_t length = std::min<size_t>(size - start, 16);
  LLVMFuzzerMutate(data + start, length, length);
  return size;
}
// NOLINTEND(readability-identifier-naming)
