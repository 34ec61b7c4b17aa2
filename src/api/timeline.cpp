// The C functions: they check their arguments, and let no exception out.

#include "kernlane/timeline.h"

#include <new>
#include <optional>

#include "api/timeline_store.h"
#include "formats/armnn/decoder.h"

using kernlane::api::GuidKey;
using kernlane::api::Tables;
using kernlane::armnn::Framer;

struct KernlaneTimeline {
  Tables tables;
  kernlane::api::TimelineStore store{tables};
  kernlane::armnn::Decoder decoder{store};
  bool is_decoding = false;
  // Why it takes no more bytes.
  KernlaneStatus refusal = KERNLANE_OK;
};

namespace {

template <class Action>
KernlaneStatus guarded(const Action& action) noexcept {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    return KERNLANE_ERROR_OUT_OF_MEMORY;
  } catch (...) {
    return KERNLANE_ERROR_EXCEPTION;
  }
}

KernlaneStatus status_of(Framer::Fault fault) {
  switch (fault) {
    case Framer::Fault::kWrongMagic:
      return KERNLANE_ERROR_WRONG_MAGIC;
    case Framer::Fault::kOversizedPacket:
      return KERNLANE_ERROR_OVERSIZED_PACKET;
    case Framer::Fault::kNone:
      break;
  }
  return KERNLANE_OK;
}

template <class Step>
KernlaneStatus decode(KernlaneTimeline* model, const Step& step) {
  if (model == nullptr) return KERNLANE_ERROR_NULL_ARGUMENT;
  if (model->is_decoding) return KERNLANE_ERROR_IN_CALLBACK;
  if (model->refusal != KERNLANE_OK) return model->refusal;
  model->is_decoding = true;
  model->refusal = guarded([&] {
    step();
    return status_of(model->decoder.fault());
  });
  model->is_decoding = false;
  return model->refusal;
}

template <class Table, class Callback>
KernlaneStatus set_callback(KernlaneTimeline* model, Table Tables::* table, Callback callback,
                            void* user_data) {
  if (model == nullptr) return KERNLANE_ERROR_NULL_ARGUMENT;
  (model->tables.*table).set_callback(callback, user_data);
  return KERNLANE_OK;
}

// Clears the result, so that a caller who ignores the status reads nothing stale.
template <class Result>
bool can_answer(const KernlaneTimeline* model, Result* result) {
  if (result != nullptr) *result = {};
  return model != nullptr && result != nullptr;
}

template <class Table, class Record>
KernlaneStatus read_at(const KernlaneTimeline* model, Table Tables::* table, size_t index,
                       const Record** record) {
  if (!can_answer(model, record)) return KERNLANE_ERROR_NULL_ARGUMENT;
  if (index >= (model->tables.*table).size()) return KERNLANE_ERROR_BAD_INDEX;
  *record = &(model->tables.*table)[index];
  return KERNLANE_OK;
}

template <class Table, class Record>
KernlaneStatus find(const KernlaneTimeline* model, Table Tables::* table, GuidKey key,
                    const Record** record) {
  if (!can_answer(model, record)) return KERNLANE_ERROR_NULL_ARGUMENT;
  *record = (model->tables.*table).find(key);
  return *record != nullptr ? KERNLANE_OK : KERNLANE_ERROR_NOT_FOUND;
}

std::optional<size_t> size_of(const Tables& tables, KernlaneTable table) {
  switch (table) {
    case KERNLANE_TABLE_LABELS:
      return tables.labels.size();
    case KERNLANE_TABLE_ENTITIES:
      return tables.entities.size();
    case KERNLANE_TABLE_EVENT_CLASSES:
      return tables.event_classes.size();
    case KERNLANE_TABLE_EVENTS:
      return tables.events.size();
    case KERNLANE_TABLE_RELATIONSHIPS:
      return tables.relationships.size();
    case KERNLANE_TABLE_CLIENTS:
      return tables.clients.size();
    case KERNLANE_TABLE_DEVICES:
      return tables.devices.size();
    case KERNLANE_TABLE_COUNTER_SETS:
      return tables.counter_sets.size();
    case KERNLANE_TABLE_CATEGORIES:
      return tables.categories.size();
    case KERNLANE_TABLE_COUNTERS:
      return tables.counters.size();
    case KERNLANE_TABLE_SELECTIONS:
      return tables.selections.size();
    case KERNLANE_TABLE_SAMPLES:
      return tables.samples.size();
    case KERNLANE_TABLE_LOSSES:
      return tables.losses.size();
    default:
      return std::nullopt;
  }
}

}  // namespace

KernlaneStatus kernlane_timeline_create(KernlaneTimeline** model) {
  if (model == nullptr) return KERNLANE_ERROR_NULL_ARGUMENT;
  *model = nullptr;
  return guarded([&] {
    *model = new KernlaneTimeline;
    return KERNLANE_OK;
  });
}

KernlaneStatus kernlane_timeline_destroy(KernlaneTimeline* model) {
  if (model != nullptr && model->is_decoding) return KERNLANE_ERROR_IN_CALLBACK;
  delete model;
  return KERNLANE_OK;
}

KernlaneStatus kernlane_timeline_feed(KernlaneTimeline* model, const void* bytes, size_t size) {
  if (bytes == nullptr && size != 0) return KERNLANE_ERROR_NULL_ARGUMENT;
  return decode(model, [&] { model->decoder.feed({static_cast<const char*>(bytes), size}); });
}

KernlaneStatus kernlane_timeline_finish(KernlaneTimeline* model) {
  const KernlaneStatus status = decode(model, [&] { model->decoder.finish(); });
  if (status == KERNLANE_OK) model->refusal = KERNLANE_ERROR_FINISHED;
  return status;
}

KernlaneStatus kernlane_timeline_count(const KernlaneTimeline* model, KernlaneTable table,
                                       size_t* count) {
  if (!can_answer(model, count)) return KERNLANE_ERROR_NULL_ARGUMENT;
  const std::optional<size_t> size = size_of(model->tables, table);
  *count = size.value_or(0);
  return size ? KERNLANE_OK : KERNLANE_ERROR_UNKNOWN_TABLE;
}

KernlaneStatus kernlane_timeline_on_label(KernlaneTimeline* model, KernlaneLabelCallback callback,
                                          void* user_data) {
  return set_callback(model, &Tables::labels, callback, user_data);
}
KernlaneStatus kernlane_timeline_on_entity(KernlaneTimeline* model, KernlaneEntityCallback callback,
                                           void* user_data) {
  return set_callback(model, &Tables::entities, callback, user_data);
}
KernlaneStatus kernlane_timeline_on_event_class(KernlaneTimeline* model,
                                                KernlaneEventClassCallback callback,
                                                void* user_data) {
  return set_callback(model, &Tables::event_classes, callback, user_data);
}
KernlaneStatus kernlane_timeline_on_event(KernlaneTimeline* model, KernlaneEventCallback callback,
                                          void* user_data) {
  return set_callback(model, &Tables::events, callback, user_data);
}
KernlaneStatus kernlane_timeline_on_relationship(KernlaneTimeline* model,
                                                 KernlaneRelationshipCallback callback,
                                                 void* user_data) {
  return set_callback(model, &Tables::relationships, callback, user_data);
}

KernlaneStatus kernlane_timeline_label_at(const KernlaneTimeline* model, size_t index,
                                          const KernlaneLabel** record) {
  return read_at(model, &Tables::labels, index, record);
}
KernlaneStatus kernlane_timeline_entity_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneEntity** record) {
  return read_at(model, &Tables::entities, index, record);
}
KernlaneStatus kernlane_timeline_event_class_at(const KernlaneTimeline* model, size_t index,
                                                const KernlaneEventClass** record) {
  return read_at(model, &Tables::event_classes, index, record);
}
KernlaneStatus kernlane_timeline_event_at(const KernlaneTimeline* model, size_t index,
                                          const KernlaneEvent** record) {
  return read_at(model, &Tables::events, index, record);
}
KernlaneStatus kernlane_timeline_relationship_at(const KernlaneTimeline* model, size_t index,
                                                 const KernlaneRelationship** record) {
  return read_at(model, &Tables::relationships, index, record);
}
KernlaneStatus kernlane_timeline_client_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneClient** record) {
  return read_at(model, &Tables::clients, index, record);
}
KernlaneStatus kernlane_timeline_device_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneDevice** record) {
  return read_at(model, &Tables::devices, index, record);
}
KernlaneStatus kernlane_timeline_counter_set_at(const KernlaneTimeline* model, size_t index,
                                                const KernlaneCounterSet** record) {
  return read_at(model, &Tables::counter_sets, index, record);
}
KernlaneStatus kernlane_timeline_category_at(const KernlaneTimeline* model, size_t index,
                                             const KernlaneCategory** record) {
  return read_at(model, &Tables::categories, index, record);
}
KernlaneStatus kernlane_timeline_counter_at(const KernlaneTimeline* model, size_t index,
                                            const KernlaneCounter** record) {
  return read_at(model, &Tables::counters, index, record);
}
KernlaneStatus kernlane_timeline_selection_at(const KernlaneTimeline* model, size_t index,
                                              const KernlaneSelection** record) {
  return read_at(model, &Tables::selections, index, record);
}
KernlaneStatus kernlane_timeline_sample_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneSample** record) {
  return read_at(model, &Tables::samples, index, record);
}
KernlaneStatus kernlane_timeline_loss_at(const KernlaneTimeline* model, size_t index,
                                         const KernlaneLoss** record) {
  return read_at(model, &Tables::losses, index, record);
}

KernlaneStatus kernlane_timeline_find_label(const KernlaneTimeline* model, uint32_t client,
                                            uint64_t guid, const KernlaneLabel** record) {
  return find(model, &Tables::labels, {client, guid}, record);
}
KernlaneStatus kernlane_timeline_find_entity(const KernlaneTimeline* model, uint32_t client,
                                             uint64_t guid, const KernlaneEntity** record) {
  return find(model, &Tables::entities, {client, guid}, record);
}
KernlaneStatus kernlane_timeline_find_event_class(const KernlaneTimeline* model, uint32_t client,
                                                  uint64_t guid,
                                                  const KernlaneEventClass** record) {
  return find(model, &Tables::event_classes, {client, guid}, record);
}
KernlaneStatus kernlane_timeline_find_event(const KernlaneTimeline* model, uint32_t client,
                                            uint64_t guid, const KernlaneEvent** record) {
  return find(model, &Tables::events, {client, guid}, record);
}
KernlaneStatus kernlane_timeline_find_relationship(const KernlaneTimeline* model, uint32_t client,
                                                   uint64_t guid,
                                                   const KernlaneRelationship** record) {
  return find(model, &Tables::relationships, {client, guid}, record);
}
KernlaneStatus kernlane_timeline_find_counter(const KernlaneTimeline* model, uint32_t client,
                                              uint32_t uid, const KernlaneCounter** record) {
  if (!can_answer(model, record)) return KERNLANE_ERROR_NULL_ARGUMENT;
  *record = model->store.find_counter(client, uid);
  return *record != nullptr ? KERNLANE_OK : KERNLANE_ERROR_NOT_FOUND;
}
