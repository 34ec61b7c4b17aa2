#pragma once

// Extended payloads: structs whose layout the program registers, as NCCL does for a collective's
// size. They are taken apart here because they can hold pointers.

#include <cstdint>
#include <span>
#include <string_view>

#include "record/inject/nvtx/abi.h"

namespace kernlane::inject::nvtx {

uint64_t register_schema(const Domain* domain, const SchemaAttributes* attributes);
uint64_t register_enum(const Domain* domain, const EnumAttributes* attributes);

using Payloads = std::span<const PayloadData>;

// The entry that is marked as the event's name. Empty if there is none.
std::string_view message_in(const Domain* domain, Payloads payloads);
// Sends each other entry as an argument of the marker.
void send_payloads(const Domain* domain, Payloads payloads, uint32_t marker);

}  // namespace kernlane::inject::nvtx
