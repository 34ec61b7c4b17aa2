#include "model/kernel_measures.h"

#include "model/instruction_tables.h"
#include "model/metric_tables.h"

namespace kernlane {

using namespace activity;

bool is_of_kernel(const TableSchema& table) {
  return table.find("correlationId") != nullptr &&
         (!describe_measures(table).empty() ||
          is_one_of<PcSamplingRecordInfo, instruction::Totals>(table));
}

std::string_view describe_measures(const TableSchema& table) {
  if (is_one_of<Metric, MetricInstance, Event, EventInstance, metric::OfKernel, metric::OfRange>(
          table))
    return "values of hardware counters";
  if (is_one_of<PcSampling, instruction::Samples>(table)) return "records of PC samples";
  if (is_one_of<InstructionExecution, Branch, GlobalAccess, SharedAccess, instruction::Count>(
          table))
    return "counts of instructions";
  if (is_one_of<SourceLocator, instruction::Line>(table)) return "source lines";
  if (is_one_of<Module, instruction::Cubin>(table)) return "blocks of GPU code";
  if (&table == &metric::Image::schema) return "blocks of raw counter data";
  return "";
}

}  // namespace kernlane
