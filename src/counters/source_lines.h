#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernlane::counters {

struct SourceLine {
  std::string_view file;  // With its folder. It lives as long as the CubinLines.
  uint32_t line;
};

// The line table of a cubin that was built with -lineinfo or -G. It needs no CUPTI. Any other
// bytes give an empty table.
class CubinLines {
 public:
  explicit CubinLines(std::string_view cubin);

  // `function` is mangled, and `offset` counts from its start. Inlined code gives the line of the
  // callee.
  std::optional<SourceLine> find(std::string_view function, uint64_t offset) const;
  bool empty() const { return steps_.empty(); }

  // Addresses are made up: each section of code has a range of its own.
  struct Extent {
    uint64_t start;
    uint64_t size;
  };
  // It holds from its address to that of the next.
  struct Step {
    uint64_t address;
    uint32_t file;
    uint32_t line;  // 0 if the code has none.
  };

 private:
  std::map<std::string, Extent, std::less<>> functions_;
  std::vector<std::string> files_;
  std::vector<Step> steps_;
};

// The number by which PC samples name a cubin, as cuptiGetCubinCrc gives it from 12.1 to 13.1.
uint64_t cubin_crc(std::string_view cubin);

}  // namespace kernlane::counters
