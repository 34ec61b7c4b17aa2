#pragma once

// A chip's metrics, in the tables and columns that a trace's counter directory has.

#include <string>
#include <vector>

#include "counters/cupti_library.h"
#include "counters/host_abi.h"
#include "counters/name_filter.h"
#include "result/table.h"

namespace kernlane::counters {

// The counter sets of a chip, by their UIDs.
enum class MetricList : uint8_t { kRange = 1, kPmSampling, kSass };

inline Profiler profiler_of(MetricList list) {
  return list == MetricList::kPmSampling ? Profiler::kPmSampling : Profiler::kRange;
}

struct DirectoryRequest {
  std::string chip;
  MetricList list = MetricList::kRange;
  bool has_suffixes = false;  // A row for each whole name, not for each base.
};

class ChipDirectory {
 public:
  ChipDirectory(const CuptiLibrary& cupti, DirectoryRequest request, const NameFilter& filter);

  ResultTable devices() const;
  ResultTable sets() const;
  ResultTable categories() const;
  ResultTable counters() const;
  // For people, the counters are a table for each hardware unit.
  Document describe(bool is_for_people) const;

 private:
  struct Entry {
    std::string category;
    std::string name;
    std::string description;
    std::string units;
    MetricType type;
  };

  void read_catalogue(const NameFilter& filter);
  std::vector<std::span<const Entry>> by_category() const;
  ResultTable counters_table(std::span<const Entry> entries, Priority of_category) const;
  std::string why_empty() const;

  const CuptiLibrary& cupti_;
  DirectoryRequest request_;
  bool is_filtered_;
  std::vector<Entry> entries_;  // By category, then by name.
};

ResultTable chips_table(const CuptiLibrary& cupti, const NameFilter& filter);

}  // namespace kernlane::counters
