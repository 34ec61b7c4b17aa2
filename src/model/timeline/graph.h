#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/batch.h"
#include "model/column.h"
#include "model/timeline/cycles.h"
#include "model/timeline/guid_index.h"
#include "model/timeline/vocabulary.h"

namespace kernlane::timeline {

using NodeId = Id<struct NodeTag>;
using EventId = Id<struct EventTag>;

// An entity, with what its relationships say of it.
struct Node {
  uint64_t guid = 0;
  // The network of a layer or inference, the layer of a workload, the inference of an execution.
  NodeId parent;
  NodeId workload;  // Of an execution.
  EventId start;
  EventId end;
  LabelId name;
  LabelId backend;
  Word type = Word::kUnknown;
  bool is_declared = false;
  bool is_cut = false;
};

struct Moment {
  Nanos time = 0;  // 0 if the event was never declared.
  uint64_t thread = 0;
  Word event_class = Word::kUnknown;
  bool is_declared = false;
  bool is_cut = false;
};

// Folds one client's timeline into a node for each entity. Rows may come in any order. A
// relationship is applied at once if its words are known, so most are never stored.
class Graph {
 public:
  void add(const Label& label) { words_.declare(label); }
  void add(const EventClass& event_class) { words_.declare(event_class); }
  void add(const Entity& entity);
  void add(const Event& event);
  void add(const Relationship& link);
  // After the last row, and before anything below.
  void resolve();

  const Column<NodeId, Node>& nodes() const { return nodes_; }
  // One that is none has no time.
  Moment moment(EventId event) const { return event.valid() ? events_[event] : Moment{}; }
  std::string_view text(LabelId label) const { return words_.text(label); }
  // From producer to consumer, each once.
  std::span<const Arc> connections() const { return connections_; }

  int64_t count_undeclared() const;
  int64_t count_cyclic() const { return cyclic_; }
  // Runs of unused GUIDs that are long enough for lost packets, and that no network follows.
  int64_t count_gaps() const;

  // Chooses what a window needs: the networks, and what ran in it.
  void cut_to(TimeSpan window);
  bool is_cut(uint64_t guid) const;

 private:
  struct Retention {
    NodeId head;
    NodeId tail;
    Word attribute;
  };

  // None if the GUID is already that of something else.
  NodeId node(uint64_t guid);
  EventId event(uint64_t guid);

  // Each returns false if a word that it needs is not known.
  bool apply(const Relationship& link, Word attribute);
  bool set_property(uint64_t entity, Word key, uint64_t value);
  void apply_deferred();
  void apply_early_properties();
  void infer_types();
  void link_retained();

  Vocabulary words_;
  GuidIndex index_;
  Column<NodeId, Node> nodes_;
  Column<EventId, Moment> events_;
  Buffer<Retention> retentions_;
  Buffer<Relationship> deferred_;
  std::vector<Arc> connections_;
  int64_t misused_ = 0;
  int64_t cyclic_ = 0;
};

// The graphs of all the clients of a trace.
class Graphs {
 public:
  using ClientKey = std::pair<SourceId, uint32_t>;

  static bool takes(const TableSchema& table);
  void consume(const Batch& batch);
  // The rows of a batch that was consumed before, less those that cut_to() left out.
  std::vector<uint32_t> uncut_rows(const Batch& batch) const;

  std::map<ClientKey, Graph> by_client;
};

}  // namespace kernlane::timeline
