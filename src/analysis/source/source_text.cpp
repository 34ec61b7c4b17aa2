#include "analysis/source/source_text.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "base/regular_file.h"

namespace kernlane {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = size_t{16} << 20;
constexpr size_t kMostBytes = size_t{256} << 20;
constexpr size_t kLongestLine = 400;
constexpr size_t kLongestPath = 4096;
constexpr std::string_view kSpace = " \t\r\n";

std::atomic<bool> is_confined{false};

// A link may lead out of the folder that holds it.
bool lies_in(const fs::path& file, const fs::path& folder) {
  std::error_code missing;
  const fs::path inner =
      fs::canonical(file, missing).lexically_relative(fs::canonical(folder, missing));
  return !inner.empty() && *inner.begin() != "..";
}

bool is_named_as_source(const fs::path& path) {
  static constexpr auto kExtensions = std::to_array<std::string_view>(
      {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",   ".hh", ".hpp", ".hxx",
       ".inl", ".inc", ".ipp", ".tcc", ".tpp", ".cuf", ".CUF", ".f",  ".F",   ".f90",
       ".F90", ".f95", ".f03", ".ptx", ".cl",  ".hip", ".py",  ".jl", ".rs",  ".mojo"});
  // The headers of C++ libraries have no extension.
  if (!path.has_extension()) return path.native().find("/include/") != std::string::npos;
  return std::ranges::count(kExtensions, path.extension().native()) != 0;
}

// "/a/b/c.cu" gives "a/b/c.cu", "b/c.cu" and "c.cu". None leads out of a folder.
std::vector<std::string> endings_of(std::string name) {
  std::ranges::replace(name, '\\', '/');
  std::vector<std::string> endings;
  for (const fs::path& part : fs::path(name).lexically_normal().relative_path()) {
    if (part == "..") continue;  // Only at the start, once the path is normal.
    for (std::string& ending : endings) ending += '/' + part.native();
    endings.push_back(part);
  }
  return endings;
}

}  // namespace

SourceText::SourceText(std::vector<std::string> folders) : folders_(std::move(folders)) {
  for (const std::string& folder : folders_) {
    if (std::error_code missing; !fs::is_directory(folder, missing))
      throw Error(folder, "there is no such folder", "Give --source-dir the top of the sources");
  }
}

void SourceText::confine_to_folders() { is_confined = true; }

std::string SourceText::line(std::string_view file, uint32_t number) {
  auto known = by_name_.find(file);
  if (known == by_name_.end()) known = by_name_.emplace(file, find(file)).first;
  const File* found = known->second;
  if (found == nullptr || number == 0 || number > found->line_starts.size()) return "";
  std::string_view text = std::string_view(found->bytes).substr(found->line_starts[number - 1]);
  text = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  std::string shown(text.substr(0, std::min(kLongestLine, text.find_last_not_of(kSpace) + 1)));
  std::ranges::replace(shown, '\t', ' ');
  return shown;
}

std::vector<std::string_view> SourceText::missing() const {
  std::vector<std::string_view> names;
  for (const auto& [name, file] : by_name_)
    if (file == nullptr) names.push_back(name);
  return names;
}

const SourceText::File* SourceText::find(std::string_view name) {
  if (name.size() > kLongestPath || name.find('\0') != std::string_view::npos) return nullptr;
  for (const std::string& ending : endings_of(std::string(name))) {
    for (const std::string& folder : folders_) {
      const fs::path path = fs::path(folder) / ending;
      if (is_confined && !lies_in(path, folder)) continue;
      if (const File* file = read(path)) return file;
    }
  }
  if (is_confined) return nullptr;
  std::error_code missing;
  const fs::path real = fs::canonical(name, missing);
  return !missing && is_named_as_source(real) ? read(real) : nullptr;
}

const SourceText::File* SourceText::read(const std::string& path) {
  std::error_code missing;
  const std::string real = fs::canonical(path, missing);
  if (missing) return nullptr;
  const auto [entry, is_new] = by_real_path_.try_emplace(real);
  File& file = entry->second;
  if (is_new) {
    std::string bytes =
        read_regular_file(real, std::min(kLargestFile, kMostBytes - bytes_read_)).value_or("");
    bytes_read_ += bytes.size();
    if (bytes.find('\0') == std::string::npos) file.bytes = std::move(bytes);
    for (size_t start = 0; start < file.bytes.size();
         start = std::min(file.bytes.find('\n', start), file.bytes.size()) + 1)
      file.line_starts.push_back(static_cast<uint32_t>(start));
  }
  return file.line_starts.empty() ? nullptr : &file;
}

}  // namespace kernlane
