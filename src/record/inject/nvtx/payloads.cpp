#include "record/inject/nvtx/payloads.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "record/inject/channel.h"
#include "record/inject/forever.h"
#include "record/inject/nvtx/names.h"

namespace kernlane::inject::nvtx {
namespace {

using wire::ValueKind;

enum Flag : uint16_t {
  kPointer = 1U << 1,
  kRelative = 3U << 2,
  kArrayMask = 7U << 4,
  kFixedArray = 1U << 4,
  kZeroTerminated = 2U << 4,
  kHidden = 1U << 9,
  kIsMessage = 1U << 10,
};
enum EntryType : uint8_t { kString = 75, kUtf8String = 76, kStringHandle = 80 };
enum SchemaType : uint8_t { kStatic = 1, kDynamic = 2 };

constexpr size_t kMostElements = 16;
constexpr int kDeepestNesting = 4;
constexpr size_t kMostEntries = 1024;

struct Scalar {
  size_t size;  // 0 if the type is not a plain number.
  ValueKind kind;
};

// A struct or an enumeration.
struct Schema {
  const Domain* domain;
  uint64_t id;
  size_t size;
  size_t pack_alignment;
  std::span<const SchemaEntry> entries;
  std::span<const EnumEntry> enumerators;
};

ForeverList<Schema> schemas;
std::atomic<uint64_t> next_schema_id{uint64_t{1} << 32};

const Schema* find_schema(const Domain* domain, uint64_t id) {
  return schemas.find(
      [&](const Schema& schema) { return schema.domain == domain && schema.id == id; });
}

Scalar scalar_of(uint64_t type) {
  // Types 1 to 18 are C's integers and then the fixed-width ones, each signed and then unsigned.
  constexpr size_t kIntegerSizes[] = {1, 2, 4, 8, 8, 1, 2, 4, 8};
  if (type >= 1 && type <= 18)
    return {kIntegerSizes[(type - 1) / 2],
            type % 2 == 1 ? ValueKind::kSigned : ValueKind::kUnsigned};
  switch (type) {
    case 19:  // float
    case 43:
      return {4, ValueKind::kDouble};
    case 20:  // double
    case 44:
      return {8, ValueKind::kDouble};
    case 32:  // byte
      return {1, ValueKind::kUnsigned};
    case 68:  // category, colour, and 32-bit process and thread ids
    case 69:
    case 71:
    case 73:
      return {4, ValueKind::kUnsigned};
    case 22:  // size, address, scope, and 64-bit ids
    case 23:
    case 70:
    case 72:
    case 74:
      return {8, ValueKind::kUnsigned};
    default:
      return {0, ValueKind::kUnsigned};
  }
}

uint64_t load_number(const char* bytes, Scalar scalar) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, scalar.size);
  const size_t unused = 64 - (8 * scalar.size);
  if (scalar.kind == ValueKind::kSigned)
    return static_cast<uint64_t>(static_cast<int64_t>(bits << unused) >> unused);
  if (scalar.kind == ValueKind::kDouble && scalar.size == sizeof(float)) {
    return std::bit_cast<uint64_t>(
        static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(bits))));
  }
  return bits;
}

template <class T>
const T* load_pointer(const char* bytes) {
  const void* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), bytes, sizeof pointer);
  return static_cast<const T*>(pointer);
}

// The entries with their names copied, since the program's may be gone by the time they are used.
template <class Entry>
std::span<const Entry> keep_entries(const Entry* entries, size_t count) {
  if (entries == nullptr) return {};
  count = std::min(count, kMostEntries);
  auto* kept = allocate<Entry>(count);
  if (kept == nullptr) return {};
  for (size_t index = 0; index < count; ++index) {
    kept[index] = entries[index];
    kept[index].name = keep_forever(text_of(entries[index].name)).data();
  }
  return {kept, count};
}

uint64_t add_schema(Schema schema, bool has_id) {
  if (!has_id) schema.id = next_schema_id++;
  return schemas.add(schema) != nullptr ? schema.id : 0;
}

struct Value {
  const SchemaEntry& entry;
  size_t element;  // SIZE_MAX outside an array.
  ValueKind kind;
  uint64_t number;
  std::string_view text;
};

// Calls visit(value) for each value of a payload. Never reads past the payload's size, and stops at
// the first entry whose own size it cannot tell.
template <class Visit>
class Walk {
 public:
  Walk(const Domain* domain, const Visit& visit) : domain_(domain), visit_(visit) {}

  void payload(const PayloadData& data) const {
    const Schema* schema = find_schema(domain_, data.schema);
    if (schema == nullptr || data.bytes == nullptr) return;
    fields(*schema, data.bytes, data.size == SIZE_MAX ? schema->size : data.size, 0);
  }

 private:
  struct Extent {
    size_t element_size;
    size_t alignment;
    size_t count;
  };

  static bool is_string(const SchemaEntry& entry) {
    return entry.type == kString || entry.type == kUtf8String;
  }
  static bool is_embedded_string(const SchemaEntry& entry) {
    return is_string(entry) && (entry.flags & kPointer) == 0 &&
           (entry.length != 0 || (entry.flags & kArrayMask) == kZeroTerminated);
  }

  size_t alignment_of(const Schema& schema, int depth) const {
    size_t widest = schema.entries.empty() ? schema.size : 1;
    for (const SchemaEntry& entry : schema.entries)
      widest = std::max(widest, extent_of(entry, depth + 1).alignment);
    return schema.pack_alignment != 0 ? std::min(widest, schema.pack_alignment) : widest;
  }

  Extent extent_of(const SchemaEntry& entry, int depth) const {
    const uint64_t array = entry.flags & kArrayMask;
    if ((entry.flags & kPointer) != 0) return {sizeof(void*), sizeof(void*), 1};
    if ((entry.flags & kRelative) != 0 || array > kZeroTerminated || depth > kDeepestNesting)
      return {};
    if (is_embedded_string(entry)) return {entry.length, 1, 1};
    if (array == kZeroTerminated) return {};
    const size_t count = array == kFixedArray ? entry.length : 1;
    if (is_string(entry) || entry.type == kStringHandle)
      return {sizeof(void*), sizeof(void*), count};
    if (const Scalar scalar = scalar_of(entry.type); scalar.size != 0)
      return {scalar.size, scalar.size, count};
    const Schema* inner = find_schema(domain_, entry.type);
    return inner != nullptr ? Extent{inner->size, alignment_of(*inner, depth), count} : Extent{};
  }

  void fields(const Schema& schema, const char* bytes, size_t size, int depth) const {
    size_t offset = 0;
    for (const SchemaEntry& entry : schema.entries) {
      Extent extent = extent_of(entry, depth);
      if (extent.alignment == 0) return;
      const size_t alignment = schema.pack_alignment != 0
                                   ? std::min(extent.alignment, schema.pack_alignment)
                                   : extent.alignment;
      offset = entry.offset != 0 ? entry.offset : (offset + alignment - 1) / alignment * alignment;
      if (offset >= size) return;
      if (extent.element_size == 0 && is_string(entry))
        extent.element_size = std::min(strnlen(bytes + offset, size - offset) + 1, size - offset);
      if (extent.element_size == 0 || extent.count > (size - offset) / extent.element_size) return;
      for (size_t index = 0; index < std::min(extent.count, kMostElements); ++index) {
        element(entry, extent.count > 1 ? index : SIZE_MAX,
                bytes + offset + (index * extent.element_size), extent.element_size, depth);
      }
      offset += extent.count * extent.element_size;
    }
  }

  void element(const SchemaEntry& entry, size_t index, const char* bytes, size_t size,
               int depth) const {
    const auto visit_text = [&](std::string_view text) {
      visit_(Value{entry, index, ValueKind::kText, 0, text});
    };
    if (is_embedded_string(entry))
      return visit_text({bytes, strnlen(bytes, std::min<size_t>(size, wire::kLongestText))});
    if (is_string(entry)) {
      const bool is_terminated = (entry.flags & kArrayMask) <= kZeroTerminated && entry.length == 0;
      if (is_terminated) visit_text(text_of(load_pointer<char>(bytes)));
      return;
    }
    // What else a pointer leads to may be the device's memory, so only the address is kept.
    const Scalar scalar =
        (entry.flags & kPointer) != 0 ? Scalar{size, ValueKind::kUnsigned} : scalar_of(entry.type);
    if (scalar.size != 0)
      return visit_(Value{entry, index, scalar.kind, load_number(bytes, scalar), {}});
    if (entry.type == kStringHandle) {
      if (const auto* handle = load_pointer<RegisteredString>(bytes)) visit_text(handle->text);
      return;
    }
    const Schema& inner = *find_schema(domain_, entry.type);
    if (!inner.entries.empty()) return fields(inner, bytes, size, depth + 1);
    const uint64_t number =
        load_number(bytes, {std::min(size, sizeof number), ValueKind::kUnsigned});
    const auto named = std::ranges::find(inner.enumerators, number, &EnumEntry::value);
    named != inner.enumerators.end()
        ? visit_text(text_of(named->name))
        : visit_(Value{entry, index, ValueKind::kUnsigned, number, {}});
  }

  const Domain* domain_;
  const Visit& visit_;
};

bool is_message(const Value& value) {
  return (value.entry.flags & (3U << 10)) == kIsMessage && value.kind == ValueKind::kText;
}

}  // namespace

uint64_t register_schema(const Domain* domain, const SchemaAttributes* attributes) {
  if (attributes == nullptr) return 0;
  const auto is_given = [&](SchemaAttributes::Given field) {
    return (attributes->given & field) != 0;
  };
  Schema schema{
      .domain = domain,
      .id = attributes->id,
      .size = is_given(SchemaAttributes::kStaticSize) ? attributes->static_size : 0,
      .pack_alignment = is_given(SchemaAttributes::kAlignment) ? attributes->pack_alignment : 0};
  // The members of a union overlap, so one has no entries here and gives no arguments.
  if (is_given(SchemaAttributes::kEntries) && attributes->entries != nullptr &&
      attributes->type <= kDynamic) {
    size_t count = attributes->entry_count;
    if (count == 0) {
      while (count < kMostEntries && attributes->entries[count].type != 0) ++count;
    }
    schema.entries = keep_entries(attributes->entries, count);
  }
  return add_schema(schema, is_given(SchemaAttributes::kId));
}

uint64_t register_enum(const Domain* domain, const EnumAttributes* attributes) {
  if (attributes == nullptr) return 0;
  Schema schema{.domain = domain, .id = attributes->id, .size = attributes->size};
  if ((attributes->given & EnumAttributes::kEntries) != 0)
    schema.enumerators = keep_entries(attributes->entries, attributes->entry_count);
  return add_schema(schema, (attributes->given & EnumAttributes::kId) != 0);
}

std::string_view message_in(const Domain* domain, Payloads payloads) {
  std::string_view message;
  const auto find = [&](const Value& value) {
    if (is_message(value)) message = value.text;
  };
  for (const PayloadData& data : payloads) Walk(domain, find).payload(data);
  return message;
}

void send_payloads(const Domain* domain, Payloads payloads, uint32_t marker) {
  const auto send_value = [&](const Value& value) {
    if (is_message(value) || (value.entry.flags & kHidden) != 0) return;
    std::string_view key = text_of(value.entry.name);
    if (key.empty()) key = "payload";
    char indexed[200];
    if (value.element != SIZE_MAX) {
      std::snprintf(indexed, sizeof indexed, "%.150s[%zu]", key.data(), value.element);
      key = indexed;
    }
    const wire::MarkerArgument argument{value.number, marker, static_cast<uint16_t>(key.size()),
                                        value.kind};
    if (!send(wire::RecordType::kMarkerArgument, argument, key, value.text))
      count(wire::Count::kDroppedNvtx);
  };
  for (const PayloadData& data : payloads) Walk(domain, send_value).payload(data);
}

}  // namespace kernlane::inject::nvtx
