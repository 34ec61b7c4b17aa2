#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernlane::counters {

// CUPTI in kernlane's own process, for the calls that need no GPU. It is never unloaded.
class CuptiLibrary {
 public:
  // `path` must have been tried in a child process: some builds crash on their first call.
  explicit CuptiLibrary(std::string path);

  // Throws if this release lacks the function.
  template <class... Parameter>
  uint32_t call(const char* function, Parameter... parameters) const {
    return reinterpret_cast<uint32_t (*)(Parameter...)>(find(function))(parameters...);
  }
  // Throws unless `result` is success.
  void check(uint32_t result, std::string_view what) const;

  bool has(const char* function) const;
  const std::string& path() const { return path_; }
  uint32_t version() const { return version_; }

 private:
  void* find(const char* function) const;

  std::string path_;
  void* handle_;
  uint32_t version_ = 0;
};

}  // namespace kernlane::counters
