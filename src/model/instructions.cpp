#include "model/instructions.h"

#include <array>

#include "model/activity.h"
#include "model/import/importer.h"
#include "model/instruction_tables.h"
#include "model/stall_reasons.h"

namespace kernlane {
namespace {

using namespace activity;

constexpr auto kSassMetrics = std::to_array<std::pair<std::string_view, Counted>>({
    {"smsp__sass_inst_executed", Counted::kExecuted},
    {"smsp__sass_thread_inst_executed", Counted::kThreads},
    {"smsp__sass_thread_inst_executed_pred_on", Counted::kActiveThreads},
    {"smsp__sass_inst_executed_op_branch", Counted::kBranches},
    {"smsp__sass_branch_targets_threads_uniform", Counted::kUniformBranches},
    {"smsp__sass_branch_targets_threads_divergent", Counted::kDivergentBranches},
    {"smsp__sass_inst_executed_op_global", Counted::kGlobalAccesses},
    {"smsp__sass_sectors_mem_global", Counted::kGlobalTransactions},
    {"smsp__sass_sectors_mem_global_ideal", Counted::kGlobalIdeal},
    {"smsp__sass_inst_executed_op_shared", Counted::kSharedAccesses},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", Counted::kSharedTransactions},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", Counted::kSharedIdeal},
});

Counted measure_of(std::string_view metric) {
  for (const auto& [name, measure] : kSassMetrics)
    if (name == metric) return measure;
  return Counted::kOther;
}

uint32_t low_half(uint64_t value) { return static_cast<uint32_t>(value); }

Key<3> key_of(SourceId source, int64_t string) {
  return {source.value, static_cast<uint32_t>(string), static_cast<uint32_t>(string >> 32)};
}

// SASS metrics give only the low half of a cubin's CRC.
template <class Row>
Key<4> place_in_cubin(SourceId source, StringId function, const Row& row) {
  return {source.value, low_half(row.cubinCrc), function.value, low_half(row.pcOffset)};
}

template <class Map>
Map::mapped_type find_or_blank(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

Needs Instructions::needs_of_samples() {
  return {.links = true,
          .details = {&StringTable::schema, &Function::schema, &SourceLocator::schema,
                      &InstructionCorrelation::schema, &PcSampling::schema,
                      &PcSamplingRecordInfo::schema, &instruction::Samples::schema,
                      &instruction::Totals::schema, &instruction::Line::schema}};
}

Needs Instructions::needs_of_counts_too() {
  Needs needs = needs_of_samples();
  needs.details.insert(needs.details.end(),
                       {&InstructionExecution::schema, &Branch::schema, &GlobalAccess::schema,
                        &SharedAccess::schema, &instruction::Count::schema});
  return needs;
}

Instructions::Instructions(const Trace& trace) : trace_(trace) {
  trace.for_each_detail<StringTable>([&](SourceId source, const StringTable& row) {
    if (row._id_ != 0) strings_.emplace(key_of(source, row._id_), row.value);
  });
  read_functions();
  read_lines();
}

void Instructions::read_functions() {
  Map<3, std::string_view> cubins;
  trace_.for_each_detail<Module>([&](SourceId source, const Module& row) {
    cubins[{source.value, row.contextId, row.id}] = row.cubin;
  });
  trace_.for_each_detail<Function>([&](SourceId source, const Function& row) {
    functions_[{source.value, row.id}] = {
        .function = name(source, row.name),
        .function_index = row.functionIndex,
        .cubin = find_or_blank(cubins, {source.value, row.contextId, row.moduleId})};
  });
}

void Instructions::read_lines() {
  trace_.for_each_detail<SourceLocator>([&](SourceId source, const SourceLocator& row) {
    locators_[{source.value, row.id}] = line_of(source, row.fileName, row.lineNumber);
  });
  trace_.for_each_detail<InstructionCorrelation>([&](SourceId source, const auto& row) {
    function_lines_[{source.value, row.functionId, row.pcOffset}] =
        find_or_blank(locators_, {source.value, row.sourceLocatorId});
  });
  trace_.for_each_detail<instruction::Line>([&](SourceId source, const instruction::Line& row) {
    cubin_lines_[place_in_cubin(source, name(source, row.function), row)] =
        line_of(source, row.file, row.line);
  });
}

StringId Instructions::name(SourceId source, field::String string) {
  return name_ids_.get(key_of(source, string.id), [&] {
    const auto found = strings_.find(key_of(source, string.id));
    if (found != strings_.end()) return names_.intern(found->second);
    return names_.intern(string.id == 0 ? "<unnamed>"
                                        : "<missing name " + std::to_string(string.id) + ">");
  });
}

Instructions::Line Instructions::line_of(SourceId source, field::String file, uint32_t number) {
  return number == 0 || file.id == 0 ? Line{} : Line{name(source, file), number};
}

template <class Row>
Instruction Instructions::in_function(SourceId source, const Row& row) {
  Instruction found = find_or_blank(functions_, {source.value, row.functionId});
  if (!found.function.valid())
    found.function = names_.intern("<function " + std::to_string(row.functionId) + ">");
  Line line = find_or_blank(locators_, {source.value, row.sourceLocatorId});
  if (line.number == 0)
    line = find_or_blank(function_lines_, {source.value, row.functionId, low_half(row.pcOffset)});
  found.offset = row.pcOffset;
  found.file = line.file;
  found.line = line.number;
  return found;
}

template <class Row>
Instruction Instructions::in_cubin(SourceId source, const Row& row) {
  const StringId function = name(source, row.function);
  const Line line = find_or_blank(cubin_lines_, place_in_cubin(source, function, row));
  return {function, row.pcOffset, line.file, line.number, row.functionIndex, row.cubinCrc};
}

void Instructions::for_each_sample(const Visit<Instruction, StallSamples>& visit) {
  trace_.for_each_detail<PcSampling>([&](SourceId source, const PcSampling& row) {
    visit({source, row.correlationId}, in_function(source, row),
          {names_.intern(numbered_stall_name(row.stallReason)), row.samples, row.latencySamples});
  });
  KeyMap<Key<3>, StringId> reasons;
  trace_.for_each_detail<instruction::Samples>([&](SourceId source, const auto& row) {
    const StringId reason = reasons.get(key_of(source, row.reason.id), [&] {
      return names_.intern(stall_name(names_[name(source, row.reason)]));
    });
    visit({source, row.correlationId, row.deviceId}, in_cubin(source, row),
          {reason, as_size(row.samples), as_size(row.notIssued)});
  });
}

void Instructions::for_each_count(const Visit<Instruction, Counted, int64_t>& visit) {
  using enum Counted;
  const auto give = [&](SourceId source, const auto& row,
                        std::initializer_list<std::pair<Counted, uint64_t>> counts) {
    const Instruction instruction = in_function(source, row);
    for (const auto& [measure, value] : counts)
      visit({source, row.correlationId}, instruction, measure, as_size(value));
  };
  trace_.for_each_detail<InstructionExecution>([&](SourceId source, const auto& row) {
    give(source, row,
         {{kExecuted, row.executed},
          {kThreads, row.threadsExecuted},
          {kActiveThreads, row.notPredOffThreadsExecuted}});
  });
  trace_.for_each_detail<Branch>([&](SourceId source, const Branch& row) {
    give(source, row, {{kBranches, row.executed}, {kDivergentBranches, row.diverged}});
  });
  trace_.for_each_detail<GlobalAccess>([&](SourceId source, const GlobalAccess& row) {
    give(source, row,
         {{kGlobalAccesses, row.executed},
          {kGlobalTransactions, row.l2_transactions},
          {kGlobalIdeal, row.theoreticalL2Transactions}});
  });
  trace_.for_each_detail<SharedAccess>([&](SourceId source, const SharedAccess& row) {
    give(source, row,
         {{kSharedAccesses, row.executed},
          {kSharedTransactions, row.sharedTransactions},
          {kSharedIdeal, row.theoreticalSharedTransactions}});
  });
  KeyMap<Key<3>, Counted> measures;
  trace_.for_each_detail<instruction::Count>([&](SourceId source, const auto& row) {
    const Counted measure = measures.get(key_of(source, row.metric.id), [&] {
      return measure_of(names_[name(source, row.metric)]);
    });
    visit({source, row.correlationId, row.deviceId}, in_cubin(source, row), measure,
          as_size(row.value));
  });
}

void Instructions::for_each_total(const Visit<SamplerTotals>& visit) const {
  trace_.for_each_detail<PcSamplingRecordInfo>([&](SourceId source, const auto& row) {
    visit({source, row.correlationId}, {as_size(row.totalSamples), as_size(row.droppedSamples), 0,
                                        as_size(row.samplingPeriodInCycles)});
  });
  trace_.for_each_detail<instruction::Totals>([&](SourceId source, const auto& row) {
    visit({source, row.correlationId, row.deviceId},
          {as_size(row.totalSamples), as_size(row.droppedSamples), as_size(row.nonUserSamples),
           as_size(row.periodInCycles)});
  });
}

}  // namespace kernlane
