#pragma once

#include <map>
#include <string_view>

#include "formats/armnn/guid_set.h"
#include "formats/armnn/listener.h"
#include "model/source_writer.h"

namespace kernlane::armnn {

// Stores a stream as rows of a source, without its repeats.
class RowWriter : public Listener {
 public:
  // `client_count` numbers the clients, and is shared by all that write to the source.
  RowWriter(SourceWriter& writer, uint32_t& client_count)
      : writer_(writer), client_count_(client_count) {}

  void on_client(timeline::Client client) override;
  void on_directory(const CounterDirectory& directory) override;
  void on_selection(uint32_t period_micros, std::span<const uint16_t> uids) override;
  void on_sample(timeline::CounterSample sample) override { add(sample); }
  void on_label(timeline::Label label) override;
  void on_entity(timeline::Entity entity) override;
  void on_event_class(timeline::EventClass event_class) override;
  void on_event(timeline::Event event) override;
  void on_relationship(timeline::Relationship relationship) override { add(relationship); }
  void on_loss(const LossKind& kind, int64_t count, uint64_t offset) override;

  // Adds the losses that were counted since the last call.
  void write_losses();

 private:
  template <class Row>
  void add(Row row) {
    row.client = client_;
    writer_.add(row);
  }

  SourceWriter& writer_;
  uint32_t& client_count_;
  uint32_t client_ = 0;
  GuidSet labels_;
  GuidSet entities_;
  GuidSet event_classes_;
  int64_t events_since_replay_ = 0;
  std::map<std::string_view, std::pair<LossKind, int64_t>> losses_;
};

}  // namespace kernlane::armnn
