// Lets a program that is built with AddressSanitizer use NVIDIA's libraries.

#include <dlfcn.h>

#include <atomic>

namespace {

std::atomic<bool> has_loaded_evaluator;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): the names are those of others.
extern "C" {

// CUPTI loads its evaluator with RTLD_DEEPBIND, which the sanitizer refuses.
[[gnu::visibility("default")]] void* dlopen(const char* file, int mode) noexcept {
  if ((mode & RTLD_DEEPBIND) != 0) has_loaded_evaluator = true;
  const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  return next(file, mode & ~RTLD_DEEPBIND);
}

// The evaluator leaks, and the search for leaks can crash beside it.
[[gnu::visibility("default")]] int __lsan_is_turned_off() { return has_loaded_evaluator ? 1 : 0; }

// A checkpoint can't be freed once its context is gone.
[[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libpcsamplingutil.so\nleak:cuptiCheckpointSave\n";
}

[[gnu::visibility("default")]] const char* __lsan_default_options() {
  return "print_suppressions=0";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)
