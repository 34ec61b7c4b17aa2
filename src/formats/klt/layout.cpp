#include "formats/klt/layout.h"

#include <isa-l/crc.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/bytes.h"

namespace kernlane::klt {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

enum DirectoryField : uint8_t { kTable = 1, kColumn = 2 };
enum ColumnField : uint8_t {
  kName = 1,
  kStorage,
  kPredictor,
  kWidth,
  kBias,
  kSeed,
  kByteCount,
  kHasNulls,
  kStoredSize
};

constexpr uint32_t number(uint32_t field) { return tag_and_type(field, pbf_wire_type::varint); }
constexpr uint32_t bytes(uint32_t field) {
  return tag_and_type(field, pbf_wire_type::length_delimited);
}

void encode_column(const ColumnEntry& column, protozero::pbf_writer& out) {
  const auto add = [&](ColumnField field, uint64_t value) {
    if (value != 0) out.add_uint64(field, value);
  };
  out.add_string(kName, column.info.name);
  add(kStorage, static_cast<uint64_t>(column.info.storage));
  add(kPredictor, static_cast<uint64_t>(column.predictor));
  add(kWidth, column.width);
  add(kBias, protozero::encode_zigzag64(column.bias));
  add(kSeed, protozero::encode_zigzag64(column.seed));
  add(kByteCount, column.byte_count);
  add(kHasNulls, column.has_nulls ? 1 : 0);
  add(kStoredSize, column.stored_size);
}

std::optional<ColumnEntry> decode_column(protozero::pbf_reader in) {
  ColumnEntry column;
  uint32_t storage = 0;
  uint32_t predictor = 0;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case bytes(kName):
        column.info.name = in.get_string();
        break;
      case number(kStorage):
        storage = in.get_uint32();
        break;
      case number(kPredictor):
        predictor = in.get_uint32();
        break;
      case number(kWidth):
        column.width = in.get_uint32();
        break;
      case number(kBias):
        column.bias = in.get_sint64();
        break;
      case number(kSeed):
        column.seed = in.get_sint64();
        break;
      case number(kByteCount):
        column.byte_count = in.get_uint32();
        break;
      case number(kHasNulls):
        column.has_nulls = in.get_uint64() != 0;
        break;
      case number(kStoredSize):
        column.stored_size = in.get_uint32();
        break;
      default:
        in.skip();
    }
  }
  column.is_known = storage <= static_cast<uint32_t>(Storage::kBlob);
  if (!column.is_known) return column;
  if (predictor > static_cast<uint32_t>(Predictor::kColumnBefore) || column.width > sizeof(int64_t))
    return std::nullopt;
  column.info.storage = static_cast<Storage>(storage);
  column.predictor = static_cast<Predictor>(predictor);
  return column;
}

bool is_consistent(const Directory& directory, const BlockHeader& header) {
  uint64_t stored = 0;
  uint64_t byte_count = 0;
  bool follows_integers = false;
  for (const ColumnEntry& column : directory.columns) {
    const bool is_integer = column.is_known && column.info.storage == Storage::kInteger;
    if (column.predictor == Predictor::kColumnBefore && !(is_integer && follows_integers))
      return false;
    if (column.is_known && column.byte_count != 0 && !holds_bytes(column.info.storage))
      return false;
    follows_integers = is_integer;
    stored += column.stored_size;
    byte_count += column.byte_count;
  }
  return stored == header.payload_size && byte_count <= kLargestPayload &&
         header.rows <= batch_row_limit(directory.columns.size());
}

}  // namespace

uint32_t checksum(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

FileHeader make_file_header() {
  FileHeader header{.magic = {}, .version = kFormatVersion, .checksum = 0};
  std::ranges::copy(kMagic, header.magic.begin());
  header.checksum = checksum(bytes_of(header).substr(0, offsetof(FileHeader, checksum)));
  return header;
}

uint32_t head_checksum(std::string_view head) {
  return checksum(head.substr(offsetof(BlockHeader, directory_size)));
}

std::string encode_directory(const Directory& directory) {
  std::string encoded;
  protozero::pbf_writer out(encoded);
  out.add_string(kTable, directory.table);
  for (const ColumnEntry& column : directory.columns) {
    protozero::pbf_writer entry(out, kColumn);
    encode_column(column, entry);
  }
  return encoded;
}

std::optional<Directory> decode_directory(std::string_view encoded, const BlockHeader& header) {
  Directory directory;
  try {
    protozero::pbf_reader in(encoded.data(), encoded.size());
    while (in.next()) {
      if (in.tag_and_type() == bytes(kTable)) {
        directory.table = in.get_string();
      } else if (in.tag_and_type() != bytes(kColumn)) {
        in.skip();
      } else if (std::optional<ColumnEntry> column = decode_column(in.get_message())) {
        directory.columns.push_back(std::move(*column));
      } else {
        return std::nullopt;
      }
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  if (!is_consistent(directory, header)) return std::nullopt;
  return directory;
}

}  // namespace kernlane::klt
