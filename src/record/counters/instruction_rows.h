#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "counters/source_lines.h"
#include "model/source_writer.h"
#include "record/counters/parts.h"
#include "record/wire/settings.h"

namespace kernlane::record {

// Stores one process's PC samples or SASS metrics, with the cubins that they name and the source
// line of each instruction. Each `add` returns false if the content is malformed.
class InstructionRows {
 public:
  InstructionRows(SourceWriter& writer, wire::Measure measure)
      : writer_(writer), has_samples_(measure == wire::Measure::kPcSamples) {}

  bool add_cubin_part(const wire::Part& part, std::string_view bytes);
  bool add(const wire::InstructionKey& key, std::string_view name);
  bool add(const wire::GpuFunction& function, std::string_view name);
  bool add(const wire::Instruction& instruction, std::string_view values);
  bool add(const wire::SampleTotals& totals, std::string_view rest);

 private:
  // Most of those that a program loads never run, and are not stored.
  struct Cubin {
    std::string bytes;                                 // Until it is stored.
    std::optional<counters::CubinLines> lines;         // From then on.
    std::set<std::pair<uint64_t, uint64_t>> resolved;  // Functions and offsets.
  };
  using Values = std::vector<std::pair<std::string_view, uint64_t>>;

  Cubin* find_cubin(uint64_t& crc);
  void add_line(uint64_t offset);
  void add_samples(uint64_t offset, const Values& values);

  SourceWriter& writer_;
  bool has_samples_;
  PartJoiner parts_;
  std::map<uint64_t, Cubin> cubins_;
  std::map<std::pair<uint64_t, uint64_t>, std::string> keys_;  // By device and key.
  std::optional<wire::GpuFunction> function_;
  std::string function_name_;
  Cubin* cubin_ = nullptr;  // The function's.
};

}  // namespace kernlane::record
