#include "klt_seal.h"

#include <cstring>

#include "base/bytes.h"
#include "formats/klt/layout.h"

namespace kernlane::fuzz {

std::string seal_klt(std::string file) {
  using klt::BlockHeader;
  uint64_t sequence = 0;
  for (size_t at = file.find(klt::kSync); at != std::string::npos;
       at = file.find(klt::kSync, at + 1)) {
    const std::string_view rest = std::string_view(file).substr(at);
    if (rest.size() < sizeof(BlockHeader)) break;
    auto header = load_little<BlockHeader>(rest.data());
    const size_t head_size = sizeof header + header.directory_size;
    if (head_size > rest.size()) continue;
    if (header.sequence == 0) header.sequence = sequence++;
    if (header.payload_checksum == 0)
      header.payload_checksum = klt::checksum(rest.substr(head_size, header.payload_size));
    std::memcpy(&file[at], &header, sizeof header);
    if (header.checksum == 0) header.checksum = klt::head_checksum(rest.substr(0, head_size));
    std::memcpy(&file[at], &header, sizeof header);
  }
  return file;
}

}  // namespace kernlane::fuzz
