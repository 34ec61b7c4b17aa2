#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "model/source_writer.h"
#include "record/wire/records.h"

namespace kernlane::record {

// The addresses in each file that need a name.
using WantedSymbols = std::map<std::string, std::set<uint64_t>>;

// Stores each distinct call stack of one process once, as files and addresses within them.
class StackRows {
 public:
  StackRows(SourceWriter& writer, WantedSymbols& wanted) : writer_(writer), wanted_(wanted) {}

  void add_object(const wire::LoadedObject& place, std::string_view path);
  void add_stack(uint32_t correlation, std::string_view addresses);

 private:
  struct Object {
    wire::LoadedObject place;
    std::string path;
  };

  void add_frames(uint32_t stack, std::string_view addresses);

  SourceWriter& writer_;
  WantedSymbols& wanted_;
  std::map<uint64_t, Object> objects_;  // By their end.
  std::unordered_map<std::string, uint32_t> known_stacks_;
  uint32_t stack_count_ = 0;
  uint32_t last_correlation_ = 0;
};

}  // namespace kernlane::record
