#include "api/timeline_store.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "model/sampling.h"

namespace kernlane::api {

static_assert(KERNLANE_LINK_LABEL == static_cast<int>(timeline::kLabelLink));
static_assert(KERNLANE_PHASE_BEFORE_JOB == static_cast<int>(Sampling::kBeforeJob));
static_assert(KERNLANE_PHASE_AFTER_JOB == static_cast<int>(Sampling::kAfterJob));

const char* TimelineStore::keep(std::string_view text) {
  return texts_.emplace(text).first->c_str();
}

const KernlaneCounter* TimelineStore::find_counter(uint32_t client, uint32_t uid) const {
  const auto after = counters_by_uid_.upper_bound({client, uid});
  if (after == counters_by_uid_.begin()) return nullptr;
  const KernlaneCounter* counter = std::prev(after)->second;
  return counter->client == client && uid <= counter->max_uid ? counter : nullptr;
}

void TimelineStore::on_client(timeline::Client client) {
  client_ = static_cast<uint32_t>(tables_.clients.size());
  declared_ = {};
  tables_.clients.push_back({client.pid, client.version, client.largestPacket, keep(client.process),
                             keep(client.info), keep(client.hardware), keep(client.software)});
}

// A later directory only adds to the one before.
void TimelineStore::on_directory(const armnn::CounterDirectory& directory) {
  for (const auto& row : directory.devices) {
    if (declared_.devices.insert(row.uid).second)
      tables_.devices.push_back({client_, row.uid, row.cores, keep(row.name)});
  }
  for (const auto& row : directory.sets) {
    if (declared_.counter_sets.insert(row.uid).second)
      tables_.counter_sets.push_back({client_, row.uid, row.count, keep(row.name)});
  }
  for (const auto& row : directory.categories) {
    if (const char* name = keep(row.name); declared_.categories.insert(name).second)
      tables_.categories.push_back({client_, row.device, row.counterSet, name});
  }
  for (const auto& row : directory.counters) {
    if (counters_by_uid_.contains({client_, row.uid})) continue;
    tables_.counters.push_back({client_, row.uid, row.maxUid, row.counterClass, row.interpolation,
                                row.device, row.counterSet, row.multiplier, keep(row.category),
                                keep(row.name), keep(row.description), keep(row.units)});
    counters_by_uid_[{client_, row.uid}] = &tables_.counters.back();
  }
}

void TimelineStore::on_selection(uint32_t period_micros, std::span<const uint16_t> uids) {
  const auto& kept = uid_lists_.emplace_back(uids.begin(), uids.end());
  tables_.selections.push_back(
      {client_, period_micros, static_cast<uint32_t>(kept.size()), kept.data()});
}

void TimelineStore::on_sample(timeline::CounterSample sample) {
  tables_.samples.push_back({client_, sample.uid, sample.value, sample.previous, sample.phase,
                             sample.timestamp, sample.job});
}

void TimelineStore::on_label(timeline::Label label) {
  if (tables_.labels.find({client_, label.guid}) == nullptr)
    tables_.labels.add({client_, label.guid, keep(label.text)});
}

void TimelineStore::on_entity(timeline::Entity entity) {
  if (tables_.entities.find({client_, entity.guid}) == nullptr)
    tables_.entities.add({client_, entity.guid});
}

void TimelineStore::on_event_class(timeline::EventClass event_class) {
  if (tables_.event_classes.find({client_, event_class.guid}) == nullptr)
    tables_.event_classes.add({client_, event_class.guid, event_class.name});
}

// An event or a relationship that reuses a GUID still says something new.
void TimelineStore::on_event(timeline::Event event) {
  const KernlaneEvent* known = tables_.events.find({client_, event.guid});
  if (known == nullptr || known->time_ns != event.timestamp || known->thread != event.thread)
    tables_.events.add({client_, event.guid, event.timestamp, event.thread});
}

void TimelineStore::on_relationship(timeline::Relationship link) {
  const auto fields = [](const auto& row) {
    return std::tie(row.kind, row.head, row.tail, row.attribute);
  };
  const KernlaneRelationship* known = tables_.relationships.find({client_, link.guid});
  if (known == nullptr || fields(*known) != fields(link))
    tables_.relationships.add(
        {client_, link.kind, link.guid, link.head, link.tail, link.attribute});
}

void TimelineStore::on_loss(const LossKind& kind, int64_t count, uint64_t offset) {
  const char* name = keep(kind.name);
  const auto known = std::ranges::find(tables_.losses, name, &KernlaneLoss::name);
  if (known != tables_.losses.end()) {
    known->count += static_cast<uint64_t>(count);
  } else {
    tables_.losses.push_back({name, keep(kind.meaning), static_cast<uint64_t>(count), offset});
  }
}

}  // namespace kernlane::api
