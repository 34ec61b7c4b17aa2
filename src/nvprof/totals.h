#pragma once

// The table of times that every summary is made of.

#include <tsl/robin_map.h>

#include <span>
#include <string_view>
#include <vector>

#include "nvprof/page.h"
#include "nvprof/profile.h"

namespace kernlane::nvprof {

struct Total {
  std::string_view name;
  int64_t count = 0;
  int64_t count_on_device = 0;  // Launched by another kernel.
  int64_t sum = 0;
  int64_t least = INT64_MAX;
  int64_t most = 0;

  void add(int64_t value);
  int64_t average() const { return sum / count; }
};

// Rows of one type, such as "API calls".
class Section {
 public:
  static constexpr std::string_view kGpu = "GPU activities";
  static constexpr std::string_view kApi = "API calls";
  static constexpr std::string_view kRange = "Range";

  // `if_empty` is printed in place of a section without rows, unless it is empty too.
  explicit Section(std::string_view type, std::string_view if_empty = "")
      : type_(type), if_empty_(if_empty) {}

  void add(const View& view, GpuOpId op);
  void add(const View& view, ApiCallId call);
  void add(const View& view, StringId name, Nanos duration);

  std::string_view type() const { return type_; }
  std::string_view if_empty() const { return if_empty_; }
  // The largest first.
  std::vector<Total> sorted() const;

 private:
  Total& total_of(uint64_t key);

  std::string_view type_;
  std::string_view if_empty_;
  tsl::robin_map<uint64_t, size_t> positions_;
  std::vector<Total> totals_;
};

void print_sections(std::span<const Section> sections, Page& page);

}  // namespace kernlane::nvprof
