#pragma once

// What an Arm NN runtime sends. `client` numbers the runtimes of a source: GUIDs and UIDs mean
// something only within one. docs/klt-format.md gives the meanings.

#include "model/schema.h"

// clang-format off
#define KERNLANE_TIMELINE_CLIENT(C) \
  C(U32, client) C(U32, pid) C(Text, process) C(Text, info) C(Text, hardware) C(Text, software) \
  C(U32, version) C(U32, largestPacket)
#define KERNLANE_COUNTER_DEVICE(C) C(U32, client) C(U32, uid) C(U32, cores) C(Text, name)
#define KERNLANE_COUNTER_SET(C) C(U32, client) C(U32, uid) C(U32, count) C(Text, name)
#define KERNLANE_COUNTER_CATEGORY(C) C(U32, client) C(Text, name) C(U32, device) C(U32, counterSet)
#define KERNLANE_COUNTER_DEFINITION(C) \
  C(U32, client) C(U32, uid) C(U32, maxUid) C(Text, category) C(Text, name) C(Text, description) \
  C(Text, units) C(U32, counterClass) C(U32, interpolation) C(Real, multiplier) C(U32, device) \
  C(U32, counterSet)
#define KERNLANE_COUNTER_SELECTION(C) C(U32, client) C(U32, periodMicros) C(Text, uids)
#define KERNLANE_COUNTER_SAMPLE(C) \
  C(U32, client) C(Time, timestamp) C(U32, uid) C(U32, value) C(U32, previous) C(U32, phase) \
  C(U64, job)
#define KERNLANE_TIMELINE_LABEL(C) C(U32, client) C(U64, guid) C(Text, text)
#define KERNLANE_TIMELINE_ENTITY(C) C(U32, client) C(U64, guid)
#define KERNLANE_TIMELINE_EVENT_CLASS(C) C(U32, client) C(U64, guid) C(U64, name)
#define KERNLANE_TIMELINE_EVENT(C) C(U32, client) C(U64, guid) C(Time, timestamp) C(U64, thread)
#define KERNLANE_TIMELINE_RELATIONSHIP(C) \
  C(U32, client) C(U32, kind) C(U64, guid) C(U64, head) C(U64, tail) C(U64, attribute)

#define KERNLANE_TIMELINE_TABLES(T) \
  T(Client, "TimelineClient", "", 0, KERNLANE_TIMELINE_CLIENT) \
  T(CounterDevice, "CounterDevice", "", 0, KERNLANE_COUNTER_DEVICE) \
  T(CounterSet, "CounterSet", "", 0, KERNLANE_COUNTER_SET) \
  T(CounterCategory, "CounterCategory", "", 0, KERNLANE_COUNTER_CATEGORY) \
  T(Counter, "Counter", "", 0, KERNLANE_COUNTER_DEFINITION) \
  T(CounterSelection, "CounterSelection", "", 0, KERNLANE_COUNTER_SELECTION) \
  T(CounterSample, "CounterSample", "", 0, KERNLANE_COUNTER_SAMPLE) \
  T(Label, "TimelineLabel", "guid", 0, KERNLANE_TIMELINE_LABEL) \
  T(Entity, "TimelineEntity", "guid", 0, KERNLANE_TIMELINE_ENTITY) \
  T(EventClass, "TimelineEventClass", "guid", 0, KERNLANE_TIMELINE_EVENT_CLASS) \
  T(Event, "TimelineEvent", "guid", 0, KERNLANE_TIMELINE_EVENT) \
  T(Relationship, "TimelineRelationship", "guid", 0, KERNLANE_TIMELINE_RELATIONSHIP)
// clang-format on

namespace kernlane::timeline {

KERNLANE_TIMELINE_TABLES(KERNLANE_ROW_STRUCT)

// Relationship::kind, as on the wire.
enum LinkKind : uint8_t { kRetentionLink, kExecutionLink, kDataLink, kLabelLink };

// Arm NN's own counters, and the one among them that the timeline can be checked against.
inline constexpr std::string_view kRuntimeCategory = "ArmNN_Runtime";
inline constexpr std::string_view kInferencesRun = "Inferences run";

}  // namespace kernlane::timeline
