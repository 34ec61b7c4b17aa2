#pragma once

#include <tsl/robin_map.h>

#include <string>
#include <vector>

#include "base/id.h"
#include "base/key_map.h"
#include "model/timeline_tables.h"

namespace kernlane::timeline {

using LabelId = Id<struct LabelTag>;

// The labels and event classes that have a meaning in Arm NN's graph.
enum class Word : uint8_t {
  kUnknown,  // Not declared, so far.
  kOther,
  kNone,  // A relationship has no attribute.
  kName,
  kType,
  kBackend,
  kProcess,
  kChild,
  kExecutionOf,
  kConnection,
  kNetwork,
  kLayer,
  kWorkload,
  kInference,
  kExecution,
  kStart,
  kEnd,
};

// One client's labels and event classes. Their GUIDs are hashes that depend on its C++ library, so
// the declared text decides. 20.02 declares none, and libstdc++'s hashes stand in.
class Vocabulary {
 public:
  Vocabulary();

  void declare(const Label& label);
  void declare(const EventClass& event_class);
  // Gives a meaning to the classes that could not get one when they were declared.
  void settle_classes();

  // Notes that the label is used.
  LabelId use(uint64_t guid);
  Word word(LabelId label) const { return labels_[label.value].word; }
  Word attribute(uint64_t guid) { return guid == 0 ? Word::kNone : word(use(guid)); }
  // Empty for a label that is none, or was never declared.
  std::string_view text(LabelId label) const {
    return label.valid() ? std::string_view(labels_[label.value].text) : "";
  }
  int64_t count_undeclared() const;

 private:
  struct Entry {
    std::string text;
    Word word = Word::kUnknown;
  };

  tsl::robin_map<uint64_t, LabelId, KeyHash> ids_;
  std::vector<Entry> labels_;
  std::vector<EventClass> unsettled_;
};

}  // namespace kernlane::timeline
