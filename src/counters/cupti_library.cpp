#include "counters/cupti_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <utility>

#include "base/error.h"

namespace kernlane::counters {

CuptiLibrary::CuptiLibrary(std::string path)
    : path_(std::move(path)),
      handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {
  if (handle_ == nullptr)
    throw Error(path_, "it cannot be loaded", "Give --cupti another libcupti.so");
  check(call("cuptiGetVersion", &version_), "cuptiGetVersion");
}

void CuptiLibrary::check(uint32_t result, std::string_view what) const {
  if (result == 0) return;
  const char* name = "an unknown error";
  call("cuptiGetResultString", result, &name);
  throw Error(path_, fmt::format("{} failed with {}", what, name), "Run `kernlane doctor`");
}

bool CuptiLibrary::has(const char* function) const { return dlsym(handle_, function) != nullptr; }

void* CuptiLibrary::find(const char* function) const {
  void* found = dlsym(handle_, function);
  if (found == nullptr) {
    throw Error(path_, fmt::format("this CUPTI lacks {}", function),
                "Give --cupti one of CUDA 12.6 Update 2 or later");
  }
  return found;
}

}  // namespace kernlane::counters
