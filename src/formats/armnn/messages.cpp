#include "formats/armnn/messages.h"

#include <algorithm>
#include <array>

namespace kernlane::armnn {
namespace {

constexpr size_t kMostDeclarations = 256;
constexpr size_t kMostArguments = 64;

// In the order of MessageLayout::Kind. A later release may add arguments after these.
struct KnownMessage {
  std::string_view name;
  std::string_view early_types;
  std::string_view types;
};
constexpr std::array<KnownMessage, 5> kKnownMessages = {{{"declareLabel", "ps", "ps"},
                                                         {"declareEntity", "p", "p"},
                                                         {"declareEventClass", "p", "pp"},
                                                         {"declareRelationship", "Ippp", "Ipppp"},
                                                         {"declareEvent", "@tp", "@tp"}}};

bool is_word_size(size_t size) { return size == 4 || size == 8; }

uint64_t read_word(Cursor& cursor, size_t size) { return size == 8 ? cursor.u64() : cursor.u32(); }

}  // namespace

bool is_message_directory(const Packet& packet) {
  return packet.body.find("declare") != std::string_view::npos;
}

MessageLayout MessageLayout::usual(bool has_attributes) {
  MessageLayout layout;
  layout.variant_ = layout.declared_ = {has_attributes ? 4U : 8U};
  for (uint32_t id = 0; id < kKnownMessages.size(); ++id)
    layout.declarations_.push_back({id, static_cast<Kind>(id), has_attributes});
  return layout;
}

std::optional<MessageLayout> MessageLayout::from_directory(const Packet& packet) {
  Cursor cursor = packet.cursor();
  MessageLayout layout;
  cursor.u8();  // The stream's version, which stayed 4 when the messages changed.
  layout.guid_size_ = cursor.u8();
  layout.variant_ = layout.declared_ = {cursor.u8()};
  const size_t count = cursor.u32();
  if (!is_word_size(layout.guid_size_) || !is_word_size(layout.declared_.thread_size) ||
      count == 0 || count > kMostDeclarations)
    return std::nullopt;

  for (size_t index = 0; index < count; ++index) {
    const uint32_t id = cursor.u32();
    const std::string_view name = cursor.counted_text();
    cursor.counted_text();
    const std::string_view types = cursor.counted_text();
    if (!cursor.is_sound() || types.size() > kMostArguments ||
        types.find_first_not_of("psIi@tlLF") != std::string_view::npos)
      return std::nullopt;
    // The names of the arguments. Every release cuts the directory short inside the last of these.
    cursor.counted_text();

    const auto* known = std::ranges::find(kKnownMessages, name, &KnownMessage::name);
    if (known == kKnownMessages.end()) {
      layout.declarations_.push_back({id, Kind::kOther, false, std::string(types)});
      continue;
    }
    if (!types.starts_with(known->early_types)) return std::nullopt;
    const bool has_attribute = types.starts_with(known->types);
    layout.declarations_.push_back(
        {id, static_cast<Kind>(known - kKnownMessages.begin()), has_attribute,
         std::string(types.substr((has_attribute ? known->types : known->early_types).size()))});
  }
  return layout;
}

bool MessageLayout::is_early() const {
  return std::ranges::any_of(declarations_, [](const Declaration& declaration) {
    return declaration.kind == Kind::kRelationship && !declaration.has_attribute &&
           declaration.unknown_types.empty();
  });
}

void MessageLayout::adapt_to(const Packet& packet) {
  if (!is_early()) return;
  Listener nobody;
  const Variant before = variant_;
  // The declared one stays a candidate, since a damaged packet can fit another by chance.
  for (const Variant candidate :
       {before, declared_, Variant{declared_.thread_size, true}, Variant{4, true}}) {
    variant_ = candidate;
    if (decode(packet, nobody)) return;
  }
  variant_ = before;
}

bool MessageLayout::decode(const Packet& packet, Listener& listener) const {
  for (Cursor cursor = packet.cursor(); cursor.left() != 0;) {
    if (!decode_one(cursor, listener)) return false;
  }
  return true;
}

bool MessageLayout::skip_arguments(Cursor& cursor, std::string_view types) const {
  for (const char type : types) {
    if (type == 's') {
      cursor.counted_text();
    } else if (type == 'p' || type == 't') {
      read_word(cursor, type == 'p' ? guid_size_ : variant_.thread_size);
    } else {
      read_word(cursor, type == 'I' || type == 'i' ? 4 : 8);
    }
  }
  return cursor.is_sound();
}

bool MessageLayout::decode_one(Cursor& cursor, Listener& listener) const {
  const auto declaration = std::ranges::find(declarations_, cursor.u32(), &Declaration::id);
  if (declaration == declarations_.end()) return false;

  const auto guid = [&] { return read_word(cursor, guid_size_); };
  const auto attribute = [&] {
    return declaration->has_attribute || variant_.adds_attributes ? guid() : 0;
  };
  const auto tell = [&](auto hear, const auto& row) {
    if (!skip_arguments(cursor, declaration->unknown_types)) return false;
    (listener.*hear)(row);
    return true;
  };
  // Braces read their elements in order.
  switch (declaration->kind) {
    case Kind::kLabel:
      return tell(&Listener::on_label, timeline::Label{0, guid(), cursor.counted_text()});
    case Kind::kEntity:
      return tell(&Listener::on_entity, timeline::Entity{0, guid()});
    case Kind::kEventClass:
      return tell(&Listener::on_event_class, timeline::EventClass{0, guid(), attribute()});
    case Kind::kRelationship: {
      const timeline::Relationship row{0, cursor.u32(), guid(), guid(), guid(), attribute()};
      return row.kind <= timeline::kLabelLink && tell(&Listener::on_relationship, row);
    }
    case Kind::kEvent: {
      const auto time = static_cast<int64_t>(cursor.u64());
      const uint64_t thread = read_word(cursor, variant_.thread_size);
      return tell(&Listener::on_event, timeline::Event{0, guid(), time, thread});
    }
    case Kind::kOther:
      break;
  }
  return skip_arguments(cursor, declaration->unknown_types);
}

}  // namespace kernlane::armnn
