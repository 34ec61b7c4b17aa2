#pragma once

#include <cstdint>
#include <span>

#include "formats/armnn/counter_directory.h"
#include "model/losses.h"
#include "model/timeline_tables.h"

namespace kernlane::armnn {

// Hears what a stream holds, in its order, with the labels and entities that a client repeats.
// Texts are valid only during the call, and `client` is 0 in every row.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  // Called again only if another process's stream follows, as when captures were joined.
  virtual void on_client(timeline::Client /*client*/) {}
  // Called again only if the directory has changed.
  virtual void on_directory(const CounterDirectory& /*directory*/) {}
  virtual void on_selection(uint32_t /*period_micros*/, std::span<const uint16_t> /*uids*/) {}
  virtual void on_sample(timeline::CounterSample /*sample*/) {}

  virtual void on_label(timeline::Label /*label*/) {}
  virtual void on_entity(timeline::Entity /*entity*/) {}
  virtual void on_event_class(timeline::EventClass /*event_class*/) {}
  virtual void on_event(timeline::Event /*event*/) {}
  virtual void on_relationship(timeline::Relationship /*relationship*/) {}

  // `offset` is where the packet that was at fault starts.
  virtual void on_loss(const LossKind& /*kind*/, int64_t /*count*/, uint64_t /*offset*/) {}
};

}  // namespace kernlane::armnn
