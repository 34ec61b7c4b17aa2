#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "record/wire/records.h"
#include "record/wire/ring.h"

namespace kernlane::inject {

// This process's ring, which the first call makes and hands to the launcher. Null if that failed.
wire::RingHeader* open_channel();
// In a forked child.
void forget_channel();

void count(wire::Count what, uint64_t amount = 1);

// Appends a record made of up to three parts, from any thread, without a lock. If the ring is full
// it waits while the launcher makes progress. Returns false if the record was dropped.
bool send_bytes(wire::RecordType type, std::string_view first, std::string_view second = {},
                std::string_view third = {});

template <class Content>
bool send(wire::RecordType type, const Content& content, std::string_view second = {},
          std::string_view third = {}) {
  return send_bytes(type, {reinterpret_cast<const char*>(&content), sizeof content}, second, third);
}

// Null counts as empty.
inline std::string_view text_of(const char* text) {
  return text != nullptr ? std::string_view(text, strnlen(text, wire::kLongestText))
                         : std::string_view();
}

// Tell the user something. The library never writes to the program's own output.
[[gnu::format(printf, 1, 2)]] void notice(const char* format, ...);
[[gnu::format(printf, 1, 2)]] void notice_of_loss(const char* format, ...);
[[gnu::format(printf, 1, 2)]] void notice_of_lost_counters(const char* format, ...);

}  // namespace kernlane::inject
