#include "analysis/row_counts.h"

#include "model/activity.h"
#include "model/instruction_tables.h"
#include "model/metric_tables.h"

namespace kernlane {

int64_t count_rows(const Trace& trace, std::initializer_list<const TableSchema*> tables) {
  int64_t rows = 0;
  for (const Source& source : trace.sources) {
    for (const TableSchema* table : tables) {
      if (const auto found = source.row_counts.find(table->name); found != source.row_counts.end())
        rows += found->second;
    }
  }
  return rows;
}

bool has_measured_kernels(const Trace& trace) {
  using namespace activity;
  return count_rows(trace, {&Kernel::schema, &ConcurrentKernel::schema}) != 0 &&
         count_rows(trace, {&Metric::schema, &MetricInstance::schema, &Event::schema,
                            &EventInstance::schema, &metric::OfKernel::schema,
                            &instruction::Count::schema, &instruction::Samples::schema}) != 0;
}

}  // namespace kernlane
