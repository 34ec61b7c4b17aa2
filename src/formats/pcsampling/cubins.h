#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "counters/source_lines.h"

namespace kernlane::pcsampling {

// The *.cubin files of a folder, by their CRC. Each is read when it is first needed.
class Cubins {
 public:
  explicit Cubins(std::string folder) : folder_(std::move(folder)) {}

  std::optional<counters::SourceLine> find(uint64_t crc, std::string_view function,
                                           uint64_t offset);

 private:
  struct Cubin {
    std::string path;
    std::optional<counters::CubinLines> lines;
  };

  void list();

  std::string folder_;
  bool is_listed_ = false;
  std::multimap<uint64_t, Cubin> by_crc_;
};

}  // namespace kernlane::pcsampling
