#include "formats/one_process.h"

#include <map>

#include "formats/nvprof/survey.h"
#include "model/forwarding_sink.h"

namespace kernlane {
namespace {

// The sources to keep, with their new ids, which count from 0.
using Kept = std::map<SourceId, SourceId>;

class SourceFilter final : public ForwardingSink {
 public:
  SourceFilter(RecordSink& next, const Kept& kept) : ForwardingSink(next), kept_(kept) {}

  bool wants_rows_within(SourceId source, std::string_view table, TimeSpan bounds) override {
    const auto found = kept_.find(source);
    return found != kept_.end() && next().wants_rows_within(found->second, table, bounds);
  }

  void consume(const Batch& batch) override {
    const auto found = kept_.find(batch.source);
    if (found == kept_.end()) return;
    if (found->second == batch.source) return next().consume(batch);
    Batch moved = batch.copy();
    moved.source = found->second;
    next().consume(moved);
  }

 private:
  const Kept& kept_;
};

}  // namespace

RecordSupply one_process(const RecordSupply& supply, uint32_t pid) {
  Kept kept;
  for (const auto& [id, source] : nvprof::survey_of(supply).sources) {
    if (source.correlations_by_pid.contains(pid)) kept.emplace(id, SourceId::at(kept.size()));
  }
  if (kept.empty()) return {};
  return [supply, kept](RecordSink& sink) {
    SourceFilter filter(sink, kept);
    supply(filter);
  };
}

}  // namespace kernlane
