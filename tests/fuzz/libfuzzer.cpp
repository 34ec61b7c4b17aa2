#include <cstddef>
#include <cstdint>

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
// NOLINTEND(readability-identifier-naming)
