#include "formats/armnn/row_writer.h"

#include <fmt/format.h>

#include "model/loss_kinds.h"
#include "model/meta.h"

namespace kernlane::armnn {
namespace {

// A recording must not grow with its length. A repeat that slips through does no harm.
bool is_first(GuidSet& seen, uint64_t guid) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  if (seen.bytes() > kMostBytes) seen = {};
  return seen.insert(guid);
}

}  // namespace

void RowWriter::on_client(timeline::Client client) {
  client_ = client_count_++;
  events_since_replay_ = 0;
  labels_ = entities_ = event_classes_ = {};
  add(client);
}

void RowWriter::on_directory(const CounterDirectory& directory) {
  for (const auto& row : directory.devices) add(row);
  for (const auto& row : directory.sets) add(row);
  for (const auto& row : directory.categories) add(row);
  for (const auto& row : directory.counters) add(row);
}

void RowWriter::on_selection(uint32_t period_micros, std::span<const uint16_t> uids) {
  add(timeline::CounterSelection{0, period_micros, fmt::to_string(fmt::join(uids, ","))});
}

void RowWriter::on_label(timeline::Label label) {
  if (is_first(labels_, label.guid)) add(label);
}

void RowWriter::on_entity(timeline::Entity entity) {
  if (is_first(entities_, entity.guid)) return add(entity);
  // Each activation describes the loaded networks again. It follows a pause if any had run.
  constexpr int64_t kFewestEventsOfAnInference = 4;
  if (std::exchange(events_since_replay_, 0) >= kFewestEventsOfAnInference)
    writer_.add(row_of(loss::kTimelinePause, 1));
}

void RowWriter::on_event(timeline::Event event) {
  ++events_since_replay_;
  add(event);
}

void RowWriter::on_event_class(timeline::EventClass event_class) {
  if (is_first(event_classes_, event_class.guid)) add(event_class);
}

void RowWriter::on_loss(const LossKind& kind, int64_t count, uint64_t offset) {
  const auto [entry, is_new] = losses_.try_emplace(kind.name, kind, 0);
  entry->second.second += count;
  if (is_new) {
    writer_.add(meta::Note{
        fmt::format("The first of the {} is at byte {} of Arm NN's stream.", kind.name, offset)});
  }
}

void RowWriter::write_losses() {
  for (auto& [name, counted] : losses_) {
    auto& [kind, count] = counted;
    if (count != 0) writer_.add(row_of(kind, std::exchange(count, 0)));
  }
}

}  // namespace kernlane::armnn
