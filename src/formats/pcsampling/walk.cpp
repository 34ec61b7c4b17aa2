#include "formats/pcsampling/walk.h"

#include <utility>

#include "base/bytes.h"

namespace kernlane::pcsampling {
namespace {

// Where the next buffer seems to start, or the file's size.
uint64_t find_buffer(const InputFile& file, uint64_t from) {
  constexpr size_t kStep = 4096;
  for (uint64_t at = from + kMagicOffset; at < file.size(); at += kStep) {
    const size_t found = file.peek(at, kStep + kMagic.size() - 1).find(kMagic);
    if (found != std::string::npos) return at + found - kMagicOffset;
  }
  return file.size();
}

// Nothing if the file ends before the buffer does.
std::optional<BufferHeader> read_header(const InputFile& file, uint64_t offset) {
  const uint64_t rest = file.size() - offset;
  if (rest < sizeof(BufferHeader)) return std::nullopt;
  const auto header = load_little<BufferHeader>(file.peek(offset, sizeof(BufferHeader)).data());
  if (header.bytes > rest - sizeof header) return std::nullopt;
  return header;
}

}  // namespace

Damage walk_buffers(const InputFile& file, const std::function<bool(const SampleBuffer&)>& visit) {
  const auto declared = load_little<FileHeader>(file.peek(0, sizeof(FileHeader)).data()).buffers;
  // False starts must not have the same bytes read over and over.
  const uint64_t most_read = 8 * file.size();
  uint64_t bytes_read = 0;
  uint64_t whole = 0;
  uint64_t search_from = 0;
  bool is_in_damage = false;
  Damage damage;
  std::vector<uint8_t> bytes;
  for (uint64_t offset = sizeof(FileHeader); offset < file.size() && bytes_read <= most_read;) {
    const std::optional<BufferHeader> header = read_header(file, offset);
    bytes.resize(header && header->bytes <= kLargestBuffer ? header->bytes : 0);
    if (!bytes.empty()) file.read(offset + sizeof(BufferHeader), bytes);
    bytes_read += bytes.size();
    if (const auto buffer = header ? decode(*header, bytes) : std::nullopt) {
      if (!visit(*buffer)) return damage;
      ++whole;
      is_in_damage = damage.is_cut = false;
      search_from = offset + 1;
      offset += sizeof(BufferHeader) + bytes.size();
      continue;
    }
    if (!std::exchange(is_in_damage, true)) {
      ++damage.stretches;
      damage.is_cut = !header;
    }
    // The last whole buffer may have claimed too many bytes, so the search starts within it.
    offset = find_buffer(file, search_from);
    search_from = offset + 1;
  }
  if (damage.is_cut) return {damage.stretches - 1, true};
  return {damage.stretches, damage.stretches == 0 && whole < declared};
}

}  // namespace kernlane::pcsampling
