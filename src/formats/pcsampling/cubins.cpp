#include "formats/pcsampling/cubins.h"

#include <charconv>
#include <filesystem>
#include <set>

#include "base/regular_file.h"

namespace kernlane::pcsampling {
namespace {

namespace fs = std::filesystem;

std::string read_cubin(const std::string& path) {
  constexpr size_t kLargestCubin = size_t{512} << 20;
  return read_regular_file(path, kLargestCubin).value_or("");
}

}  // namespace

std::optional<counters::SourceLine> Cubins::find(uint64_t crc, std::string_view function,
                                                 uint64_t offset) {
  if (!is_listed_) list();
  for (auto [entry, end] = by_crc_.equal_range(crc); entry != end; ++entry) {
    Cubin& cubin = entry->second;
    if (!cubin.lines) cubin.lines.emplace(read_cubin(cubin.path));
    if (const auto line = cubin.lines->find(function, offset)) return line;
  }
  return std::nullopt;
}

// NVIDIA's utility has them numbered from 1, and other tools name them by their CRC.
void Cubins::list() {
  is_listed_ = true;
  std::set<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error), end; at != end; at.increment(error))
    if (at->path().extension() == ".cubin") paths.insert(at->path());
  for (const fs::path& path : paths) {
    const uint64_t crc = counters::cubin_crc(read_cubin(path));
    by_crc_.emplace(crc, Cubin{path});
    const std::string stem = path.stem();
    uint64_t named = 0;
    const auto parsed = std::from_chars(stem.data(), stem.data() + stem.size(), named);
    if (*parsed.ptr == '\0' && named != crc && named != 0) by_crc_.emplace(named, Cubin{path});
  }
}

}  // namespace kernlane::pcsampling
