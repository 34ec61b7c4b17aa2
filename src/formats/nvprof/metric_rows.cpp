#include "formats/nvprof/metric_rows.h"

#include <bit>

#include "model/rows.h"

namespace kernlane::nvprof {
namespace {

constexpr uint32_t kOverflowedFlag = 1;
constexpr uint32_t kInvalidFlag = 2;

uint64_t bits_of(const Value& value) {
  return std::visit([](auto number) { return std::bit_cast<uint64_t>(number); }, value);
}

void append_metric(Batch& batch, uint32_t id, uint32_t correlation, const MetricValue& value) {
  const uint64_t bits = bits_of(value.value);
  activity::Metric row;
  row.id = id;
  row.value = {reinterpret_cast<const char*>(&bits), sizeof bits};
  row.correlationId = correlation;
  if (value.state != ValueState::kValid)
    row.flags = value.state == ValueState::kOverflowed ? kOverflowedFlag : kInvalidFlag;
  append_row(batch, row);
}

void append_event(Batch& batch, uint32_t id, uint32_t correlation, const MetricValue& value) {
  activity::Event row;
  row.id = id;
  row.value = bits_of(value.value);
  if (value.state != ValueState::kValid)
    row.value = value.state == ValueState::kOverflowed ? UINT64_MAX : UINT64_MAX - 1;
  row.correlationId = correlation;
  append_row(batch, row);
}

}  // namespace

bool MetricRows::takes(const TableSchema& table) {
  return is_one_of<metric::Name, metric::OfKernel>(table);
}

void MetricRows::add(const Batch& batch) {
  if (batch.schema == &metric::OfKernel::schema) return write(batch, true);
  for (const metric::Name& name : Rows<metric::Name>(batch))
    forms_.try_emplace({batch.source, name.id}, legacy_form(name));
}

void MetricRows::finish() {
  for (const Batch& values : waiting_) write(values, false);
}

void MetricRows::write(const Batch& values, bool may_wait) {
  Batch metrics;
  Batch events;
  metrics.reset(SourceId::at(0), activity::Metric::schema);
  events.reset(SourceId::at(0), activity::Event::schema);
  int64_t without_id = 0;
  for (const metric::OfKernel& row : Rows<metric::OfKernel>(values)) {
    const auto found = forms_.find({values.source, row.metric});
    if (found == forms_.end() && may_wait) return waiting_.push_back(values.copy());
    const std::optional<uint32_t> id = found != forms_.end() ? found->second.id : std::nullopt;
    if (!id) {
      ++without_id;
      continue;
    }
    const LegacyForm& form = found->second;
    const uint32_t correlation =
        draft_.numbering.id({values.source}, IdKind::kCorrelation, row.correlationId);
    form.is_event ? append_event(events, *id, correlation, form.value_of(row))
                  : append_metric(metrics, *id, correlation, form.value_of(row));
  }
  if (without_id != 0)
    draft_.left_out["values of metrics that nvprof has no name for"] += without_id;
  for (const Batch* rows : {&metrics, &events}) {
    if (rows->rows != 0) draft_.file.insert(*rows);
  }
}

}  // namespace kernlane::nvprof
