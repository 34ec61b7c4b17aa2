#pragma once

#include <string>
#include <vector>

#include "formats/armnn/listener.h"

namespace kernlane::armnn {

// How a client lays out its timeline messages.
class MessageLayout {
 public:
  // For messages that come before their directory: those of 20.08 and later, or the earlier ones.
  static MessageLayout usual(bool has_attributes);
  // Nothing if the directory is malformed.
  static std::optional<MessageLayout> from_directory(const Packet& packet);

  // Tells the listener of each message, up to the first that is malformed. Returns false if one is.
  bool decode(const Packet& packet, Listener& listener) const;

  // Some builds of 2020 send the later messages under the earlier directory. So under that
  // directory, a packet that does not fit changes the layout to one that it does fit.
  void adapt_to(const Packet& packet);

 private:
  enum class Kind : uint8_t { kLabel, kEntity, kEventClass, kRelationship, kEvent, kOther };
  struct Declaration {
    uint32_t id;
    Kind kind;
    // Whether its attribute or name, which 20.08 added, is declared.
    bool has_attribute;
    std::string unknown_types;  // A letter for each argument after the known ones.
  };
  // What may differ from the directory.
  struct Variant {
    size_t thread_size = 4;
    bool adds_attributes = false;
  };

  bool decode_one(Cursor& cursor, Listener& listener) const;
  // Returns whether the message was sound.
  bool skip_arguments(Cursor& cursor, std::string_view types) const;
  bool is_early() const;

  std::vector<Declaration> declarations_;
  size_t guid_size_ = 8;
  Variant declared_;
  Variant variant_;
};

// False for a capture of 19.11, which has the same header as the directory.
bool is_message_directory(const Packet& packet);

}  // namespace kernlane::armnn
