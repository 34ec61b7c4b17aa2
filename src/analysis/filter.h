#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/window.h"

namespace kernlane {

// Which records the user asks about. An empty list means all.
struct Filter {
  Window window;
  std::vector<uint32_t> devices;
  std::vector<uint32_t> streams;
  std::vector<std::string> processes;  // Process ids, or the names of their files.
  std::optional<std::string> name;     // A regular expression.
  std::optional<std::string> range;
};

// What rows are kept apart by, beside their names.
struct GroupBy {
  bool process = false;
  bool thread = false;
  bool device = false;
  bool stream = false;
  bool shape = false;     // An operator's input shapes, or a kernel's launch shape.
  bool instance = false;  // Of a hardware counter.
  bool instruction = false;
};

const std::map<std::string, bool GroupBy::*>& grouping_keys();

struct Question {
  Filter filter;
  GroupBy by;
  std::optional<size_t> top;
  bool mangled = false;
  std::vector<std::string> source_folders;  // Where source files are looked for.
  std::optional<std::string> step;          // The range that marks a step.
  // The answer will be joined with those for other files, so a median keeps all its durations.
  bool is_for_part = false;
};

// The tables of the counter directory.
enum class DirectoryPart : uint8_t { kDevices, kSets, kCategories, kCounters };

// Throws UsageError unless `pattern` is a regular expression.
void check_pattern(const std::string& pattern);

}  // namespace kernlane
