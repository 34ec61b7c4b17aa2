#include "model/timeline/graph.h"

#include <algorithm>

#include "model/rows.h"
#include "model/timeline/workload_owners.h"

namespace kernlane::timeline {
namespace {

// What the index holds for a GUID: one of these, or above them twice a node's id, or twice an
// event's and one.
enum Mark : uint8_t { kUnused, kLink, kCutLink, kFirstId = 4 };

bool is_node(uint32_t mark) { return mark >= kFirstId && mark % 2 == 0; }
bool is_event(uint32_t mark) { return mark >= kFirstId && mark % 2 == 1; }
uint32_t id_in(uint32_t mark) { return (mark - kFirstId) / 2; }

bool is_key(Word word) { return word >= Word::kName && word <= Word::kProcess; }

// The retention links that Arm NN makes. Where a link has no attribute, the first that fits counts.
struct Shape {
  Word head;
  Word tail;
  Word attribute;
};
constexpr auto kShapes = std::to_array<Shape>({
    {Word::kWorkload, Word::kExecution, Word::kExecutionOf},
    {Word::kInference, Word::kExecution, Word::kChild},
    {Word::kLayer, Word::kWorkload, Word::kChild},
    {Word::kNetwork, Word::kInference, Word::kExecutionOf},
    {Word::kNetwork, Word::kLayer, Word::kChild},
    {Word::kLayer, Word::kLayer, Word::kConnection},
});

template <class Row>
void add_rows(const Batch& batch, std::map<Graphs::ClientKey, Graph>& graphs) {
  if (batch.schema != &Row::schema) return;
  Graph* graph = nullptr;
  for (uint32_t client = 0; const Row& row : Rows<Row>(batch)) {
    if (graph == nullptr || row.client != client) graph = &graphs[{batch.source, row.client}];
    client = row.client;
    graph->add(row);
  }
}

}  // namespace

NodeId Graph::node(uint64_t guid) {
  uint32_t& mark = index_[guid];
  if (mark < kFirstId) {
    mark = static_cast<uint32_t>(kFirstId + (2 * nodes_.size()));
    nodes_.push_back({.guid = guid});
  }
  misused_ += is_node(mark) ? 0 : 1;
  return is_node(mark) ? NodeId{id_in(mark)} : NodeId{};
}

EventId Graph::event(uint64_t guid) {
  uint32_t& mark = index_[guid];
  if (mark < kFirstId) {
    mark = static_cast<uint32_t>(kFirstId + (2 * events_.size()) + 1);
    events_.push_back({});
  }
  misused_ += is_event(mark) ? 0 : 1;
  return is_event(mark) ? EventId{id_in(mark)} : EventId{};
}

void Graph::add(const Entity& entity) {
  if (const NodeId id = node(entity.guid); id.valid()) nodes_[id].is_declared = true;
}

void Graph::add(const Event& event) {
  if (const EventId id = this->event(event.guid); id.valid())
    events_[id] = {event.timestamp, event.thread, events_[id].event_class, true};
}

void Graph::add(const Relationship& link) {
  if (uint32_t& mark = index_[link.guid]; mark == kUnused) mark = kLink;
  if (!apply(link, words_.attribute(link.attribute))) deferred_.push_back(link);
}

bool Graph::apply(const Relationship& link, Word attribute) {
  if (attribute == Word::kUnknown) return false;
  if (link.kind == kRetentionLink) {
    const Retention retention{node(link.head), node(link.tail), attribute};
    if (retention.head.valid() && retention.tail.valid()) retentions_.push_back(retention);
    return true;
  }
  if (attribute == Word::kNone) return false;
  if (link.kind == kLabelLink) return set_property(link.head, attribute, link.tail);
  if (link.kind != kExecutionLink) return true;
  const NodeId entity = node(link.head);
  const EventId moment = event(link.tail);
  if (entity.valid() && attribute == Word::kStart) nodes_[entity].start = moment;
  if (entity.valid() && attribute == Word::kEnd) nodes_[entity].end = moment;
  return true;
}

bool Graph::set_property(uint64_t entity, Word key, uint64_t value) {
  const LabelId label = words_.use(value);
  if (key == Word::kType && words_.word(label) == Word::kUnknown) return false;
  // Up to 20.05 a connection's link has a type too, which its two ends already tell.
  if (!is_key(key) || index_[entity] == kLink) return true;
  const NodeId id = node(entity);
  if (!id.valid()) return true;
  if (key == Word::kType) nodes_[id].type = words_.word(label);
  if (key == Word::kName) nodes_[id].name = label;
  if (key == Word::kBackend) nodes_[id].backend = label;
  return true;
}

void Graph::resolve() {
  words_.settle_classes();
  apply_deferred();
  apply_early_properties();
  infer_types();
  link_retained();
}

// Up to 20.05 a data link gives an event its class.
void Graph::apply_deferred() {
  for (const Relationship& link : deferred_) {
    if (link.kind != kDataLink || !is_event(index_.find(link.head))) continue;
    events_[event(link.head)].event_class = words_.attribute(link.tail);
  }
  for (const Relationship& link : deferred_) {
    Word attribute = words_.attribute(link.attribute);
    if (attribute == Word::kUnknown) attribute = Word::kNone;
    if (attribute == Word::kNone && link.kind == kExecutionLink) {
      const Word event_class = moment(event(link.tail)).event_class;
      attribute = event_class == Word::kUnknown ? Word::kOther : event_class;
    }
    apply(link, attribute);
  }
}

// Up to 20.05 a property is two label links: entity to value, and that link to the key.
void Graph::apply_early_properties() {
  const auto is_early = [](const Relationship& link) {
    return link.kind == kLabelLink && link.attribute == 0;
  };
  GuidIndex keys;
  for (const Relationship& link : deferred_) {
    if (!is_early(link)) continue;
    const Word word = words_.word(words_.use(link.tail));
    if (is_key(word) && !is_node(index_.find(link.head)))
      keys[link.head] = static_cast<uint32_t>(word);
  }
  for (const Relationship& link : deferred_) {
    if (const uint32_t key = is_early(link) ? keys.find(link.guid) : 0; key != 0)
      set_property(link.head, static_cast<Word>(key), link.tail);
  }
}

// An entity whose description was lost can be told by its links.
void Graph::infer_types() {
  for (const auto& [head_id, tail_id, attribute] : retentions_) {
    Word& head = nodes_[head_id].type;
    Word& tail = nodes_[tail_id].type;
    if ((head == Word::kUnknown) == (tail == Word::kUnknown)) continue;
    for (const Shape& shape : kShapes) {
      const bool fits = attribute == shape.attribute;
      if (head == Word::kUnknown && tail == shape.tail && (fits || attribute == Word::kNone))
        head = shape.head;
      if (tail == Word::kUnknown && head == shape.head && fits) tail = shape.tail;
    }
  }
}

void Graph::link_retained() {
  bool has_odd_links = false;
  std::vector<bool> is_contested(nodes_.size());
  for (const Retention& link : retentions_) {
    const Word head = nodes_[link.head].type;
    Node& tail = nodes_[link.tail];
    const auto* shape = std::ranges::find_if(
        kShapes, [&](const Shape& known) { return known.head == head && known.tail == tail.type; });
    if (shape == kShapes.end()) {
      has_odd_links = true;
    } else if (shape->attribute == Word::kConnection) {
      connections_.emplace_back(link.head.value, link.tail.value);
    } else {
      if (head == Word::kLayer && tail.parent.valid() && tail.parent != link.head)
        is_contested[link.tail.value] = true;
      (head == Word::kWorkload ? tail.workload : tail.parent) = link.head;
    }
  }
  std::vector<Arc> claims;
  for (const Retention& link : retentions_) {
    if (is_contested[link.tail.value] && nodes_[link.head].type == Word::kLayer)
      claims.emplace_back(link.head.value, link.tail.value);
  }
  settle_workload_owners(claims, nodes_);
  std::ranges::sort(connections_);
  connections_.erase(std::ranges::unique(connections_).begin(), connections_.end());

  // The other shapes all lead down from a network, so they can close no cycle by themselves.
  std::vector<Arc> arcs = has_odd_links ? std::vector<Arc>() : connections_;
  for (const Retention& link : std::span(retentions_).first(has_odd_links ? retentions_.size() : 0))
    arcs.emplace_back(link.head.value, link.tail.value);
  cyclic_ = count_cyclic_arcs(std::move(arcs), nodes_.size());
  retentions_ = {};
}

int64_t Graph::count_undeclared() const {
  return misused_ + words_.count_undeclared() +
         std::ranges::count(nodes_, false, &Node::is_declared) +
         std::ranges::count(events_, false, &Moment::is_declared);
}

int64_t Graph::count_gaps() const {
  // Building a network uses GUIDs that are never sent, and so does unloading one: two each time.
  constexpr uint64_t kShortestGap = 9;
  const auto is_structure = [](const Node& entity) {
    return entity.is_declared && (entity.type == Word::kNetwork || entity.type == Word::kLayer);
  };
  uint64_t first = UINT64_MAX;
  for (const Node& entity : nodes_) {
    if (is_structure(entity)) first = std::min(first, entity.guid);
  }
  return index_.count_gaps(first, kShortestGap, [&](uint32_t next) {
    return is_node(next) && is_structure(nodes_[NodeId{id_in(next)}]);
  });
}

void Graph::cut_to(TimeSpan window) {
  // Each inference has workloads of its own for its inputs and outputs, which go with it.
  Column<NodeId, uint32_t> uses(nodes_.size(), 0);
  for (const Node& entity : nodes_) {
    if (entity.workload.valid()) ++uses[entity.workload];
  }
  for (Node& entity : nodes_) {
    const Nanos start = moment(entity.start).time;
    const Nanos end = moment(entity.end).time;
    const bool has_run = entity.type == Word::kInference || entity.type == Word::kExecution;
    if (window.admits({start != 0 ? start : end, std::max(start, end)})) continue;
    for (const EventId id : {entity.start, entity.end}) {
      if (id.valid()) events_[id].is_cut = true;
    }
    entity.is_cut = entity.is_cut || has_run;
    if (entity.workload.valid() && uses[entity.workload] == 1)
      nodes_[entity.workload].is_cut = true;
  }
  for (const Relationship& link : deferred_) {
    if (is_cut(link.head) && index_[link.guid] == kLink) index_[link.guid] = kCutLink;
  }
}

bool Graph::is_cut(uint64_t guid) const {
  const uint32_t mark = index_.find(guid);
  if (is_node(mark)) return nodes_[NodeId{id_in(mark)}].is_cut;
  return is_event(mark) ? events_[EventId{id_in(mark)}].is_cut : mark == kCutLink;
}

bool Graphs::takes(const TableSchema& table) {
  return is_one_of<Label, Entity, EventClass, Event, Relationship>(table);
}

void Graphs::consume(const Batch& batch) {
  add_rows<Label>(batch, by_client);
  add_rows<Entity>(batch, by_client);
  add_rows<EventClass>(batch, by_client);
  add_rows<Event>(batch, by_client);
  add_rows<Relationship>(batch, by_client);
}

std::vector<uint32_t> Graphs::uncut_rows(const Batch& batch) const {
  const bool is_link = batch.schema == &Relationship::schema;
  const auto clients = batch.integers("client");
  const auto heads = batch.integers(is_link ? "head" : "guid");
  const auto tails = batch.integers(is_link ? "tail" : "guid");
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const auto graph = by_client.find({batch.source, static_cast<uint32_t>(clients[row])});
    if (graph != by_client.end() && !graph->second.is_cut(static_cast<uint64_t>(heads[row])) &&
        !graph->second.is_cut(static_cast<uint64_t>(tails[row])))
      rows.push_back(row);
  }
  return rows;
}

}  // namespace kernlane::timeline
