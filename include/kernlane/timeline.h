/* Decodes the profiling stream of an Arm NN runtime into a model that can be read from C.
 * Link with -lkernlane. docs/timeline-api.md is the manual.
 *
 * The model owns every record and string that it hands out. They neither move nor change until it
 * is destroyed, except that a loss's count grows. No string is null.
 *
 * Later releases add functions, constants, and fields at the end of records, and change nothing
 * else. So never step from one record's address to another's.
 *
 * Several threads may read a model at once, while none feeds or changes it.
 */
#ifndef KERNLANE_TIMELINE_H
#define KERNLANE_TIMELINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t KernlaneStatus;
enum {
  KERNLANE_OK = 0,
  KERNLANE_ERROR_NULL_ARGUMENT = 1,
  KERNLANE_ERROR_UNKNOWN_TABLE = 2,
  KERNLANE_ERROR_BAD_INDEX = 3,
  KERNLANE_ERROR_NOT_FOUND = 4,
  KERNLANE_ERROR_IN_CALLBACK = 5,
  KERNLANE_ERROR_FINISHED = 6,
  /* After one of these the model takes no more bytes, and keeps what it has. */
  KERNLANE_ERROR_WRONG_MAGIC = 7,
  KERNLANE_ERROR_OVERSIZED_PACKET = 8,
  KERNLANE_ERROR_OUT_OF_MEMORY = 9,
  KERNLANE_ERROR_EXCEPTION = 10
};

/* One line, for any number. It is never freed. */
const char* kernlane_status_message(KernlaneStatus status);

/* ---- Records ----
 * `client` is the index of the runtime that sent a record. It is 0 unless the streams of several
 * processes were joined. GUIDs and UIDs mean something only within one client. */

typedef struct KernlaneClient {
  uint32_t pid;
  uint32_t version; /* Of the metadata: major << 22 | minor << 12 | patch. */
  uint32_t largest_packet;
  const char* process;
  const char* info;
  const char* hardware;
  const char* software;
} KernlaneClient;

typedef struct KernlaneLabel {
  uint32_t client;
  uint64_t guid;
  const char* text;
} KernlaneLabel;

typedef struct KernlaneEntity {
  uint32_t client;
  uint64_t guid;
} KernlaneEntity;

typedef struct KernlaneEventClass {
  uint32_t client;
  uint64_t guid;
  uint64_t name; /* A label's GUID, or 0 before Arm NN 20.08. */
} KernlaneEventClass;

typedef struct KernlaneEvent {
  uint32_t client;
  uint64_t guid;
  int64_t time_ns; /* On the client's monotonic clock. */
  uint64_t thread; /* The kernel's id, or a pthread_t before Arm NN 20.08. */
} KernlaneEvent;

enum {
  KERNLANE_LINK_RETENTION = 0,
  KERNLANE_LINK_EXECUTION = 1,
  KERNLANE_LINK_DATA = 2,
  KERNLANE_LINK_LABEL = 3
};

/* Its head, tail and attribute may be declared later, or never. */
typedef struct KernlaneRelationship {
  uint32_t client;
  uint32_t kind; /* KERNLANE_LINK_* */
  uint64_t guid;
  uint64_t head;
  uint64_t tail;
  uint64_t attribute; /* A label's or an event class's GUID, or 0 for none. */
} KernlaneRelationship;

typedef struct KernlaneDevice {
  uint32_t client;
  uint32_t uid;
  uint32_t cores;
  const char* name;
} KernlaneDevice;

typedef struct KernlaneCounterSet {
  uint32_t client;
  uint32_t uid;
  uint32_t count; /* How many of its counters can be active together. */
  const char* name;
} KernlaneCounterSet;

typedef struct KernlaneCategory {
  uint32_t client;
  uint32_t device;      /* A UID, or 0 for none, as always after Arm NN 20.02. */
  uint32_t counter_set; /* The same. */
  const char* name;
} KernlaneCategory;

enum { KERNLANE_CLASS_DELTA = 0, KERNLANE_CLASS_ABSOLUTE = 1 };
enum { KERNLANE_INTERPOLATION_LINEAR = 0, KERNLANE_INTERPOLATION_STEP = 1 };

typedef struct KernlaneCounter {
  uint32_t client;
  uint32_t uid;
  uint32_t max_uid;       /* It has a UID for each core, from `uid` up to this. */
  uint32_t counter_class; /* KERNLANE_CLASS_*, or whatever else the client sent. */
  uint32_t interpolation; /* KERNLANE_INTERPOLATION_*, likewise. */
  uint32_t device;        /* A UID, or 0 for none. */
  uint32_t counter_set;   /* The same. */
  double multiplier;
  const char* category; /* Its name. */
  const char* name;
  const char* description;
  const char* units;
} KernlaneCounter;

/* What the client samples from here on. A period of 0, or an empty list, stops the sampling. */
typedef struct KernlaneSelection {
  uint32_t client;
  uint32_t period_us;
  uint32_t uid_count;
  const uint16_t* uids; /* May be null if there are none. */
} KernlaneSelection;

enum { KERNLANE_PHASE_PERIODIC = 0, KERNLANE_PHASE_BEFORE_JOB = 1, KERNLANE_PHASE_AFTER_JOB = 2 };

/* In its counter's units, it is (value - previous) * multiplier. */
typedef struct KernlaneSample {
  uint32_t client;
  uint32_t uid;
  uint32_t value;    /* As sent. */
  uint32_t previous; /* 0, but for the deltas that Arm NN 20.02 sends as running totals. */
  uint32_t phase;    /* KERNLANE_PHASE_* */
  int64_t time_ns;
  uint64_t job; /* The object's id, or 0 if the sample is periodic. */
} KernlaneSample;

/* Something that could not be decoded. There is one record for each name. */
typedef struct KernlaneLoss {
  const char* name; /* Such as "malformed_packets". Names never change. */
  const char* meaning;
  uint64_t count;
  uint64_t first_offset; /* Where the first packet at fault starts in the stream. */
} KernlaneLoss;

/* ---- The model ---- */

typedef struct KernlaneTimeline KernlaneTimeline;

KernlaneStatus kernlane_timeline_create(KernlaneTimeline** model);
/* A null model is no error. */
KernlaneStatus kernlane_timeline_destroy(KernlaneTimeline* model);

/* Takes the next bytes that the client sent, in pieces of any size. A packet that is malformed
 * inside is a loss and no error. */
KernlaneStatus kernlane_timeline_feed(KernlaneTimeline* model, const void* bytes, size_t size);
/* Says that the stream has ended, which is a loss if it ends inside a packet. */
KernlaneStatus kernlane_timeline_finish(KernlaneTimeline* model);

/* ---- Callbacks ----
 * Each is called during kernlane_timeline_feed, once for each new record, when that is already in
 * the model. It may read the model and set callbacks, but not feed, finish or destroy it, and it
 * must return. A null callback removes the one before. */

typedef void (*KernlaneLabelCallback)(const KernlaneLabel* label, void* user_data);
typedef void (*KernlaneEntityCallback)(const KernlaneEntity* entity, void* user_data);
typedef void (*KernlaneEventClassCallback)(const KernlaneEventClass* event_class, void* user_data);
typedef void (*KernlaneEventCallback)(const KernlaneEvent* event, void* user_data);
typedef void (*KernlaneRelationshipCallback)(const KernlaneRelationship* link, void* user_data);

KernlaneStatus kernlane_timeline_on_label(KernlaneTimeline* model, KernlaneLabelCallback callback,
                                          void* user_data);
KernlaneStatus kernlane_timeline_on_entity(KernlaneTimeline* model, KernlaneEntityCallback callback,
                                           void* user_data);
KernlaneStatus kernlane_timeline_on_event_class(KernlaneTimeline* model,
                                                KernlaneEventClassCallback callback,
                                                void* user_data);
KernlaneStatus kernlane_timeline_on_event(KernlaneTimeline* model, KernlaneEventCallback callback,
                                          void* user_data);
KernlaneStatus kernlane_timeline_on_relationship(KernlaneTimeline* model,
                                                 KernlaneRelationshipCallback callback,
                                                 void* user_data);

/* ---- Reading ----
 * Records are in the order of their arrival. On an error, `*record` is null and `*count` is 0. */

typedef int32_t KernlaneTable;
enum {
  KERNLANE_TABLE_LABELS = 0,
  KERNLANE_TABLE_ENTITIES = 1,
  KERNLANE_TABLE_EVENT_CLASSES = 2,
  KERNLANE_TABLE_EVENTS = 3,
  KERNLANE_TABLE_RELATIONSHIPS = 4,
  KERNLANE_TABLE_CLIENTS = 5,
  KERNLANE_TABLE_DEVICES = 6,
  KERNLANE_TABLE_COUNTER_SETS = 7,
  KERNLANE_TABLE_CATEGORIES = 8,
  KERNLANE_TABLE_COUNTERS = 9,
  KERNLANE_TABLE_SELECTIONS = 10,
  KERNLANE_TABLE_SAMPLES = 11,
  KERNLANE_TABLE_LOSSES = 12
};

KernlaneStatus kernlane_timeline_count(const KernlaneTimeline* model, KernlaneTable table,
                                       size_t* count);

KernlaneStatus kernlane_timeline_label_at(const KernlaneTimeline* model, size_t index,
                                          const KernlaneLabel** record);
KernlaneStatus kernlane_timeline_entity_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneEntity** record);
KernlaneStatus kernlane_timeline_event_class_at(const KernlaneTimeline* model, size_t index,
                                                const KernlaneEventClass** record);
KernlaneStatus kernlane_timeline_event_at(const KernlaneTimeline* model, size_t index,
                                          const KernlaneEvent** record);
KernlaneStatus kernlane_timeline_relationship_at(const KernlaneTimeline* model, size_t index,
                                                 const KernlaneRelationship** record);
KernlaneStatus kernlane_timeline_client_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneClient** record);
KernlaneStatus kernlane_timeline_device_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneDevice** record);
KernlaneStatus kernlane_timeline_counter_set_at(const KernlaneTimeline* model, size_t index,
                                                const KernlaneCounterSet** record);
KernlaneStatus kernlane_timeline_category_at(const KernlaneTimeline* model, size_t index,
                                             const KernlaneCategory** record);
KernlaneStatus kernlane_timeline_counter_at(const KernlaneTimeline* model, size_t index,
                                            const KernlaneCounter** record);
KernlaneStatus kernlane_timeline_selection_at(const KernlaneTimeline* model, size_t index,
                                              const KernlaneSelection** record);
KernlaneStatus kernlane_timeline_sample_at(const KernlaneTimeline* model, size_t index,
                                           const KernlaneSample** record);
KernlaneStatus kernlane_timeline_loss_at(const KernlaneTimeline* model, size_t index,
                                         const KernlaneLoss** record);

KernlaneStatus kernlane_timeline_find_label(const KernlaneTimeline* model, uint32_t client,
                                            uint64_t guid, const KernlaneLabel** record);
KernlaneStatus kernlane_timeline_find_entity(const KernlaneTimeline* model, uint32_t client,
                                             uint64_t guid, const KernlaneEntity** record);
KernlaneStatus kernlane_timeline_find_event_class(const KernlaneTimeline* model, uint32_t client,
                                                  uint64_t guid, const KernlaneEventClass** record);
KernlaneStatus kernlane_timeline_find_event(const KernlaneTimeline* model, uint32_t client,
                                            uint64_t guid, const KernlaneEvent** record);
KernlaneStatus kernlane_timeline_find_relationship(const KernlaneTimeline* model, uint32_t client,
                                                   uint64_t guid,
                                                   const KernlaneRelationship** record);
/* `uid` may be that of any of the counter's cores. */
KernlaneStatus kernlane_timeline_find_counter(const KernlaneTimeline* model, uint32_t client,
                                              uint32_t uid, const KernlaneCounter** record);

#ifdef __cplusplus
}
#endif

#endif
