#pragma once

// What the parts of the stand-in share.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace standin {

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "stand-in CUPTI: broken rule: %s\n", rule);
  std::abort();
}

inline bool has_fault(std::string_view fault) {
  const char* chosen = std::getenv("STANDIN_FAULT");
  return chosen != nullptr && chosen == fault;
}

inline void* real_function(const char* name) {
  static void* const library = dlopen(std::getenv("STANDIN_REAL_CUPTI"), RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, "STANDIN_REAL_CUPTI must name a real libcupti");
  return dlsym(library, name);
}

}  // namespace standin

#define REAL(function) reinterpret_cast<decltype(&function)>(standin::real_function(#function))
