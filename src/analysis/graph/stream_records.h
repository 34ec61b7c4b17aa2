#pragma once

// What a trace's records say of streams, events and synchronisations, whichever tables hold them.

#include <optional>

#include "analysis/graph/schedule.h"
#include "base/key_map.h"

namespace kernlane::causal {

class StreamRecords {
 public:
  // In CUPTI's order.
  enum class Mode : uint8_t { kUnknown, kBlocking, kNonBlocking, kDefault };
  struct EventRecord {
    uint32_t stream;
    uint32_t event;
  };

  static Needs needs(Needs others);

  explicit StreamRecords(const Schedule& schedule);

  Mode mode_of(ProcessId owner, uint32_t stream) const;
  // By the correlation id of the call.
  std::optional<EventRecord> event_record(ProcessId owner, uint32_t correlation) const;
  SyncId sync(ProcessId owner, uint32_t correlation) const;

 private:
  template <class Value>
  using ByOwner = tsl::robin_map<Key<2>, Value, KeyHash>;

  ByOwner<Mode> modes_;
  ByOwner<EventRecord> event_records_;
  ByOwner<SyncId> syncs_;
};

}  // namespace kernlane::causal
