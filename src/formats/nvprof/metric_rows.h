#pragma once

#include <map>
#include <vector>

#include "formats/nvprof/draft.h"
#include "model/recorded_metrics.h"

namespace kernlane::nvprof {

// Writes a recording's metrics and events of kernels under nvprof's ids, where their names have
// one.
class MetricRows {
 public:
  explicit MetricRows(Draft& draft) : draft_(draft) {}

  static bool takes(const TableSchema& table);
  void add(const Batch& batch);
  void finish();

 private:
  void write(const Batch& values, bool may_wait);

  Draft& draft_;
  std::map<std::pair<SourceId, uint32_t>, LegacyForm> forms_;
  std::vector<Batch> waiting_;  // For their names, since blocks come in any order.
};

}  // namespace kernlane::nvprof
