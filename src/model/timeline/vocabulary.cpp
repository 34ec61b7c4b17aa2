#include "model/timeline/vocabulary.h"

#include <algorithm>
#include <array>

namespace kernlane::timeline {
namespace {

struct KnownWord {
  std::string_view text;
  uint64_t usual_guid;
  Word word;
};

constexpr auto kKnownWords = std::to_array<KnownWord>({
    {"name", 0x909d3eebf6bfcd62, Word::kName},
    {"type", 0xc5031b33ccac0e68, Word::kType},
    {"backendId", 0x96e857c526d091b7, Word::kBackend},
    {"processId", 0xebab89e049576b4c, Word::kProcess},
    {"child", 0xfd94d6a03f278213, Word::kChild},
    {"execution_of", 0x8192f722ec25eca4, Word::kExecutionOf},
    {"connection", 0xda5964ee8508c01b, Word::kConnection},
    {"network", 0xea0290c68091f947, Word::kNetwork},
    {"layer", 0xccdad13e4a72da0d, Word::kLayer},
    {"workload", 0xd9f0b6a9af97c96e, Word::kWorkload},
    {"inference", 0xd0893523889c4742, Word::kInference},
    {"workload_execution", 0x8d2ac15ccaa455b3, Word::kExecution},
    {"start_of_life", 0xd9d7a6fe9f9c626d, Word::kStart},
    {"end_of_life", 0xa9ab7c9a29ac3388, Word::kEnd},
    {"ARMNN_PROFILING_SOL", 0xee499457a86532ef, Word::kStart},
    {"ARMNN_PROFILING_EOL", 0x960c28b8cccdcd90, Word::kEnd},
});

}  // namespace

Vocabulary::Vocabulary() {
  for (const KnownWord& known : kKnownWords) declare(Label{0, known.usual_guid, known.text});
}

LabelId Vocabulary::use(uint64_t guid) {
  const auto [entry, is_new] = ids_.try_emplace(guid, LabelId::at(labels_.size()));
  if (is_new) labels_.emplace_back();
  return entry->second;
}

void Vocabulary::declare(const Label& label) {
  const auto* known = std::ranges::find(kKnownWords, label.text, &KnownWord::text);
  const LabelId id = use(label.guid);
  labels_[id.value] = {std::string(label.text),
                       known == kKnownWords.end() ? Word::kOther : known->word};
}

void Vocabulary::declare(const EventClass& event_class) {
  if (word(use(event_class.guid)) != Word::kUnknown) return;
  const auto name = ids_.find(event_class.name);
  if (name == ids_.end() || word(name->second) == Word::kUnknown)
    return unsettled_.push_back(event_class);
  const Word meaning = word(name->second);
  labels_[use(event_class.guid).value].word = meaning;
}

void Vocabulary::settle_classes() {
  // Up to 20.05 classes have no names, and the start's is declared before the end's.
  for (size_t nameless = 0; const EventClass& event_class : unsettled_) {
    const LabelId id = use(event_class.guid);
    if (word(id) != Word::kUnknown) continue;
    constexpr std::array kInOrder = {Word::kStart, Word::kEnd, Word::kOther};
    const Word meaning = event_class.name != 0 ? word(use(event_class.name))
                                               : kInOrder[std::min<size_t>(nameless++, 2)];
    labels_[id.value].word = meaning == Word::kUnknown ? Word::kOther : meaning;
  }
  unsettled_.clear();
}

int64_t Vocabulary::count_undeclared() const {
  return std::ranges::count(labels_, Word::kUnknown, &Entry::word);
}

}  // namespace kernlane::timeline
