#include "formats/pcsampling/buffer.h"

#include <flatbuffers/flatbuffers.h>

#include <bit>

#include "base/bytes.h"

namespace kernlane::pcsampling {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;
using flatbuffers::String;
using flatbuffers::Table;
using flatbuffers::Vector;

// A field's place in its table's list of fields.
using Slot = flatbuffers::voffset_t;
constexpr Slot slot(int field) { return static_cast<Slot>(4 + 2 * field); }

namespace root {
constexpr Slot kSession = slot(0), kStructSize = slot(1), kCapacity = slot(2), kTotal = slot(3),
               kDropped = slot(4), kPcCount = slot(5), kRange = slot(7), kPcs = slot(8),
               kNonUser = slot(9);
}
namespace session {
constexpr Slot kSettings = slot(5);
}
namespace settings {
constexpr Slot kPeriodExponent = slot(0), kSelected = slot(1), kMode = slot(4), kFormat = slot(6),
               kReasons = slot(7), kNames = slot(8);
constexpr uint8_t kContinuous = 1, kSerialised = 2, kParsed = 1;
}  // namespace settings
namespace pc {
constexpr Slot kStructSize = slot(0), kCrc = slot(1), kOffset = slot(2), kReasonCount = slot(3),
               kFunction = slot(4), kFunctionIndex = slot(5), kCounts = slot(6),
               kCorrelation = slot(7);
}

// The sizes of CUPTI's structs, which tell its readers which fields are there.
constexpr uint64_t kDataStructSize = 80, kPcStructSize = 64;
// NVIDIA's library copies a name into 128 bytes.
constexpr size_t kLongestReasonName = 127;

// Reads fields through the library's checks. After one has failed, all read as absent.
class Fields {
 public:
  explicit Fields(std::span<const uint8_t> bytes)
      : bytes_(bytes), verifier_(bytes.data(), bytes.size(), 8, UINT32_MAX), room_(bytes.size()) {}

  bool is_sound() const { return is_sound_; }
  bool require(bool condition) { return is_sound_ = is_sound_ && condition; }

  const Table* root() {
    return require(verifier_.VerifyOffset(0) != 0)
               ? checked(flatbuffers::GetRoot<Table>(bytes_.data()))
               : nullptr;
  }
  const Table* checked(const Table* table) {
    return table != nullptr && require(table->VerifyTableStart(verifier_) && verifier_.EndTable())
               ? table
               : nullptr;
  }
  const Table* table(const Table* owner, Slot field) {
    return checked(pointer<Table>(owner, field));
  }

  template <class T>
  T number(const Table* owner, Slot field) {
    const uint8_t* place = owner == nullptr ? nullptr : owner->GetAddressOf(field);
    return place != nullptr && require(verifier_.Verify<T>(offset_of(place)))
               ? flatbuffers::ReadScalar<T>(place)
               : T{};
  }

  template <class T>
  std::span<const T> list(const Table* owner, Slot field) {
    const auto* found = pointer<Vector<uint8_t>>(owner, field);
    const auto* start = reinterpret_cast<const uint8_t*>(found);
    if (found == nullptr || !require(verifier_.VerifyVectorOrString(start, sizeof(T))) ||
        !take(found->size() * sizeof(T)))
      return {};
    return {reinterpret_cast<const T*>(found->data()), found->size()};
  }

  // What an element of a list of offsets leads to.
  template <class T>
  const T* follow(const uint32_t& offset) {
    const auto* place = reinterpret_cast<const uint8_t*>(&offset);
    return require(verifier_.VerifyOffset(offset_of(place)) != 0)
               ? reinterpret_cast<const T*>(place + offset)
               : nullptr;
  }

  std::string_view text(const String* found) {
    if (found == nullptr || !require(verifier_.VerifyString(found)) || !take(found->size()))
      return "";
    return {found->c_str(), found->size()};
  }

  template <class T>
  const T* pointer(const Table* owner, Slot field) {
    return owner != nullptr && require(owner->VerifyOffset(verifier_, field))
               ? owner->GetPointer<const T*>(field)
               : nullptr;
  }

 private:
  size_t offset_of(const uint8_t* place) const {
    return static_cast<size_t>(place - bytes_.data());
  }

  // Lists that overlap could make a small file give any number of records.
  bool take(size_t bytes) {
    if (require(bytes <= room_)) room_ -= bytes;
    return is_sound_;
  }

  std::span<const uint8_t> bytes_;
  flatbuffers::Verifier verifier_;
  size_t room_;
  bool is_sound_ = true;
};

void decode_settings(Fields& fields, const Table* table, SampleBuffer& buffer) {
  const auto exponent = fields.number<uint32_t>(table, settings::kPeriodExponent);
  buffer.period = exponent > 0 && exponent < 32 ? uint64_t{1} << exponent : 0;
  buffer.is_serialised = fields.number<uint8_t>(table, settings::kMode) == settings::kSerialised;
  const auto reasons = fields.list<uint32_t>(table, settings::kReasons);
  const auto names = fields.list<uint32_t>(table, settings::kNames);
  if (!fields.require(reasons.size() == names.size())) return;
  for (size_t index = 0; index < names.size(); ++index)
    buffer.reasons.push_back({reasons[index], fields.text(fields.follow<String>(names[index]))});
}

Pc decode_pc(Fields& fields, const Table* table) {
  const auto counts = fields.list<ReasonCount>(table, pc::kCounts);
  fields.require(counts.size() == fields.number<uint64_t>(table, pc::kReasonCount));
  return {fields.number<uint64_t>(table, pc::kCrc),
          fields.number<uint64_t>(table, pc::kOffset),
          fields.text(fields.pointer<String>(table, pc::kFunction)),
          fields.number<uint32_t>(table, pc::kFunctionIndex),
          fields.number<uint32_t>(table, pc::kCorrelation),
          {counts.begin(), counts.end()}};
}

Offset<Table> encode_session(FlatBufferBuilder& out, const SampleBuffer& buffer) {
  std::vector<uint32_t> numbers;
  std::vector<Offset<String>> texts;
  for (const auto& [reason, name] : buffer.reasons) {
    numbers.push_back(reason);
    texts.push_back(out.CreateString(name.data(), std::min(name.size(), kLongestReasonName)));
  }
  const auto selected = out.CreateVector(numbers);
  const auto reasons = out.CreateVector(numbers);
  const auto names = out.CreateVector(texts);
  auto start = out.StartTable();
  const auto exponent = std::has_single_bit(buffer.period) ? std::countr_zero(buffer.period) : 0;
  out.AddElement(settings::kPeriodExponent, static_cast<uint32_t>(exponent), 0U);
  out.AddOffset(settings::kSelected, selected);
  out.AddOffset(settings::kReasons, reasons);
  out.AddOffset(settings::kNames, names);
  out.AddElement<uint8_t>(settings::kMode,
                          buffer.is_serialised ? settings::kSerialised : settings::kContinuous, 0);
  out.AddElement<uint8_t>(settings::kFormat, settings::kParsed, 0);
  const Offset<Table> table(out.EndTable(start));
  start = out.StartTable();
  out.AddOffset(session::kSettings, table);
  return {out.EndTable(start)};
}

Offset<Table> encode_pc(FlatBufferBuilder& out, const Pc& record) {
  const auto counts = out.CreateVectorOfStructs(record.counts);
  const auto function = out.CreateString(record.function.data(), record.function.size());
  const auto start = out.StartTable();
  out.AddElement<uint64_t>(pc::kStructSize, kPcStructSize, 0);
  out.AddElement<uint64_t>(pc::kCrc, record.cubin_crc, 0);
  out.AddElement<uint64_t>(pc::kOffset, record.offset, 0);
  out.AddElement<uint64_t>(pc::kReasonCount, record.counts.size(), 0);
  out.AddOffset(pc::kFunction, function);
  out.AddElement(pc::kFunctionIndex, record.function_index, 0U);
  out.AddOffset(pc::kCounts, counts);
  out.AddElement(pc::kCorrelation, record.correlation, 0U);
  return {out.EndTable(start)};
}

}  // namespace

std::optional<SampleBuffer> decode(const BufferHeader& header, std::span<const uint8_t> bytes) {
  if (bytes.size() < 8 || as_text(bytes.subspan(4, 4)) != kMagic) return std::nullopt;
  Fields fields(bytes);
  const Table* table = fields.root();
  SampleBuffer buffer{
      fields.number<uint64_t>(table, root::kTotal), fields.number<uint64_t>(table, root::kDropped),
      fields.number<uint64_t>(table, root::kNonUser), fields.number<uint64_t>(table, root::kRange)};
  decode_settings(fields, fields.table(fields.table(table, root::kSession), session::kSettings),
                  buffer);
  const auto pcs = fields.list<uint32_t>(table, root::kPcs);
  fields.require(pcs.size() == header.records);
  for (const uint32_t& offset : pcs) {
    if (!fields.is_sound()) break;
    buffer.pcs.push_back(decode_pc(fields, fields.checked(fields.follow<Table>(offset))));
  }
  if (!fields.is_sound()) return std::nullopt;
  return buffer;
}

std::string encode(const SampleBuffer& buffer) {
  FlatBufferBuilder out;
  std::vector<Offset<Table>> tables;
  tables.reserve(buffer.pcs.size());
  for (const Pc& record : buffer.pcs) tables.push_back(encode_pc(out, record));
  const auto pcs = out.CreateVector(tables);
  const auto session = encode_session(out, buffer);
  const auto start = out.StartTable();
  out.AddElement<uint64_t>(root::kStructSize, kDataStructSize, 0);
  out.AddElement<uint64_t>(root::kCapacity, tables.size(), 0);
  out.AddElement<uint64_t>(root::kPcCount, tables.size(), 0);
  out.AddElement<uint64_t>(root::kTotal, buffer.total, 0);
  out.AddElement<uint64_t>(root::kDropped, buffer.dropped, 0);
  out.AddElement<uint64_t>(root::kNonUser, buffer.non_user, 0);
  out.AddElement<uint64_t>(root::kRange, buffer.range, 0);
  out.AddOffset(root::kSession, session);
  out.AddOffset(root::kPcs, pcs);
  out.Finish(Offset<Table>(out.EndTable(start)), std::string(kMagic).c_str());

  const size_t reasons = buffer.reasons.size();
  const BufferHeader header{tables.size(), reasons, reasons, out.GetSize()};
  return std::string(bytes_of(header)).append(as_text({out.GetBufferPointer(), out.GetSize()}));
}

}  // namespace kernlane::pcsampling
