#include "record/counters/instruction_rows.h"

#include <algorithm>

#include "base/bytes.h"
#include "model/instruction_tables.h"
#include "model/stall_reasons.h"

namespace kernlane::record {

bool InstructionRows::add_cubin_part(const wire::Part& part, std::string_view bytes) {
  if (cubins_.contains(part.id)) return true;
  if (std::optional<std::string> cubin = parts_.add(part, bytes))
    cubins_[part.id].bytes = std::move(*cubin);
  return true;
}

bool InstructionRows::add(const wire::InstructionKey& key, std::string_view name) {
  keys_[{key.device, key.key}] = name;
  return true;
}

// Widens the half that SASS metrics give to the cubin's whole number.
InstructionRows::Cubin* InstructionRows::find_cubin(uint64_t& crc) {
  const auto found =
      has_samples_ ? cubins_.find(crc) : std::ranges::find_if(cubins_, [&](const auto& entry) {
        return static_cast<uint32_t>(entry.first) == crc;
      });
  if (found == cubins_.end()) return nullptr;
  crc = found->first;
  return &found->second;
}

bool InstructionRows::add(const wire::GpuFunction& function, std::string_view name) {
  function_ = function;
  function_name_ = name;
  cubin_ = find_cubin(function_->cubin_crc);
  if (cubin_ == nullptr || cubin_->lines) return true;
  const std::string bytes = std::move(cubin_->bytes);
  store_in_parts(bytes, [&](uint32_t part, std::string_view data) {
    writer_.add(instruction::Cubin{function_->cubin_crc, part, data});
  });
  cubin_->lines.emplace(bytes);
  return true;
}

bool InstructionRows::add(const wire::Instruction& instruction, std::string_view values) {
  if (!function_ || values.size() % sizeof(wire::InstructionValue) != 0) return false;
  Values named;
  for (; !values.empty(); values.remove_prefix(sizeof(wire::InstructionValue))) {
    const auto value = load_little<wire::InstructionValue>(values.data());
    const auto name = keys_.find({function_->device, value.key});
    if (name == keys_.end()) return false;
    named.emplace_back(name->second, value.value);
  }
  add_line(instruction.offset);
  if (has_samples_) {
    add_samples(instruction.offset, named);
    return true;
  }
  for (const auto& [metric, value] : named) {
    writer_.add(instruction::Count{function_->correlation, function_->device,
                                   static_cast<uint32_t>(function_->index), function_->cubin_crc,
                                   writer_.string(function_name_), instruction.offset,
                                   writer_.string(metric), value});
  }
  return true;
}

void InstructionRows::add_line(uint64_t offset) {
  if (cubin_ == nullptr || !cubin_->resolved.emplace(function_->index, offset).second) return;
  if (const std::optional<counters::SourceLine> place =
          cubin_->lines->find(function_name_, offset)) {
    writer_.add(instruction::Line{function_->cubin_crc, writer_.string(function_name_), offset,
                                  writer_.string(place->file), place->line});
  }
}

void InstructionRows::add_samples(uint64_t offset, const Values& values) {
  struct Counts {
    uint64_t samples = 0;
    uint64_t not_issued = 0;
  };
  std::map<std::string_view, Counts> reasons;
  for (const auto& [counter, samples] : values) {
    // The others are totals of these.
    if (!counter.starts_with(kStallPrefix) || samples == 0) continue;
    const std::string_view reason = stall_name(counter);
    if (reason.ends_with(kNotIssuedSuffix)) {
      reasons[reason.substr(0, reason.size() - kNotIssuedSuffix.size())].not_issued = samples;
    } else {
      reasons[reason].samples = samples;
    }
  }
  for (const auto& [reason, counts] : reasons) {
    writer_.add(instruction::Samples{function_->correlation, function_->device,
                                     static_cast<uint32_t>(function_->index), function_->cubin_crc,
                                     writer_.string(function_name_), offset, writer_.string(reason),
                                     counts.samples, counts.not_issued});
  }
}

bool InstructionRows::add(const wire::SampleTotals& totals, std::string_view /*rest*/) {
  writer_.add(instruction::Totals{totals.correlation, totals.device, totals.total, totals.dropped,
                                  totals.non_user, totals.period_cycles});
  return true;
}

}  // namespace kernlane::record
