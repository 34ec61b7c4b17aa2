#include "formats/armnn/messages.h"

#include <algorithm>
#include <array>

namespace kernlane::armnn {
namespace {

constexpr size_t kMostDeclarations = 256;
constexpr size_t kMostArguments = 64;
constexpr size_t kMostUsedArguments = 5;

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
  for (uint32_t id = 0; const KnownMessage& known : kKnownMessages) {
    layout.declarations_.push_back({id, static_cast<Kind>(id),
                                    std::string(has_attributes ? known.types : known.early_types),
                                    has_attributes});
    ++id;
  }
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
    const bool is_known = known != kKnownMessages.end();
    if (is_known && !types.starts_with(known->early_types)) return std::nullopt;
    layout.declarations_.push_back({id, static_cast<Kind>(known - kKnownMessages.begin()),
                                    std::string(types),
                                    is_known && types.starts_with(known->types)});
  }
  return layout;
}

bool MessageLayout::is_early() const {
  return std::ranges::any_of(declarations_, [](const Declaration& declaration) {
    return declaration.kind == Kind::kRelationship && declaration.types.size() < kMostUsedArguments;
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

// Those after the ones that are known are read and dropped.
struct MessageLayout::Arguments {
  std::array<uint64_t, kMostUsedArguments> numbers{};
  std::string_view text;
};

inline MessageLayout::Arguments MessageLayout::read_arguments(
    Cursor& cursor, const Declaration& declaration) const {
  Arguments arguments;
  auto& [numbers, text] = arguments;
  for (size_t index = 0; const char type : declaration.types) {
    uint64_t number = 0;
    if (type == 'p') {
      number = read_word(cursor, guid_size_);
    } else if (type == 't') {
      number = read_word(cursor, variant_.thread_size);
    } else if (type != 's') {
      number = read_word(cursor, type == 'I' || type == 'i' ? 4 : 8);
    } else if (const std::string_view read = cursor.counted_text(); index == 1) {
      text = read;
    }
    if (index < numbers.size()) numbers[index] = number;
    ++index;
  }
  if (!declaration.has_attribute) {
    const auto undeclared = [&] {
      return variant_.adds_attributes ? read_word(cursor, guid_size_) : 0;
    };
    if (declaration.kind == Kind::kEventClass) numbers[1] = undeclared();
    if (declaration.kind == Kind::kRelationship) numbers[4] = undeclared();
  }
  return arguments;
}

bool MessageLayout::decode_one(Cursor& cursor, Listener& listener) const {
  const auto declaration = std::ranges::find(declarations_, cursor.u32(), &Declaration::id);
  if (declaration == declarations_.end()) return false;

  const auto [numbers, text] = read_arguments(cursor, *declaration);
  if (!cursor.is_sound()) return false;

  switch (declaration->kind) {
    case Kind::kLabel:
      listener.on_label({0, numbers[0], text});
      break;
    case Kind::kEntity:
      listener.on_entity({0, numbers[0]});
      break;
    case Kind::kEventClass:
      listener.on_event_class({0, numbers[0], numbers[1]});
      break;
    case Kind::kRelationship:
      if (numbers[0] > timeline::kLabelLink) return false;
      listener.on_relationship(
          {0, static_cast<uint32_t>(numbers[0]), numbers[1], numbers[2], numbers[3], numbers[4]});
      break;
    case Kind::kEvent:
      listener.on_event({0, numbers[2], static_cast<int64_t>(numbers[0]), numbers[1]});
      break;
    case Kind::kOther:
      break;
  }
  return true;
}

}  // namespace kernlane::armnn
