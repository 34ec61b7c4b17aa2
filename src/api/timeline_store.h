#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "api/guid_table.h"
#include "formats/armnn/listener.h"
#include "kernlane/timeline.h"

namespace kernlane::api {

// Callers hold pointers into these, so nothing here moves a record.
struct Tables {
  GuidTable<KernlaneLabel> labels;
  GuidTable<KernlaneEntity> entities;
  GuidTable<KernlaneEventClass> event_classes;
  GuidTable<KernlaneEvent> events;
  GuidTable<KernlaneRelationship> relationships;
  std::deque<KernlaneClient> clients;
  std::deque<KernlaneDevice> devices;
  std::deque<KernlaneCounterSet> counter_sets;
  std::deque<KernlaneCategory> categories;
  std::deque<KernlaneCounter> counters;
  std::deque<KernlaneSelection> selections;
  std::deque<KernlaneSample> samples;
  std::deque<KernlaneLoss> losses;
};

// Keeps a stream as the C API's records, without its repeats, and owns what they point to.
class TimelineStore final : public armnn::Listener {
 public:
  explicit TimelineStore(Tables& tables) : tables_(tables) {}

  // Null if no counter has this UID for one of its cores.
  const KernlaneCounter* find_counter(uint32_t client, uint32_t uid) const;

  void on_client(timeline::Client client) override;
  void on_directory(const armnn::CounterDirectory& directory) override;
  void on_selection(uint32_t period_micros, std::span<const uint16_t> uids) override;
  void on_sample(timeline::CounterSample sample) override;
  void on_label(timeline::Label label) override;
  void on_entity(timeline::Entity entity) override;
  void on_event_class(timeline::EventClass event_class) override;
  void on_event(timeline::Event event) override;
  void on_relationship(timeline::Relationship link) override;
  void on_loss(const LossKind& kind, int64_t count, uint64_t offset) override;

 private:
  // Equal texts get one address.
  const char* keep(std::string_view text);

  // What the present client's directories have held.
  struct Declared {
    std::set<uint32_t> devices;
    std::set<uint32_t> counter_sets;
    std::set<const char*> categories;
  };

  Tables& tables_;
  uint32_t client_ = 0;
  Declared declared_;
  std::map<std::pair<uint32_t, uint32_t>, const KernlaneCounter*> counters_by_uid_;
  std::set<std::string, std::less<>> texts_;
  std::deque<std::vector<uint16_t>> uid_lists_;
};

}  // namespace kernlane::api
