#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kernlane {

// The text of the lines that a trace names. The trace may be a stranger's, so outside the user's
// own folders only what is named like source code is read.
class SourceText {
 public:
  // Throws if one is no folder.
  explicit SourceText(std::vector<std::string> folders);

  // From now on, this process reads no source file outside the user's folders. A server's answers
  // may reach others than its user.
  static void confine_to_folders();

  // Without its indentation. Empty if it is not found.
  std::string line(std::string_view file, uint32_t number);
  // The files that were asked for in vain.
  std::vector<std::string_view> missing() const;

 private:
  struct File {
    std::string bytes;
    std::vector<uint32_t> line_starts;  // Empty if it could not be read.
  };

  const File* find(std::string_view name);
  const File* read(const std::string& path);

  std::vector<std::string> folders_;
  std::map<std::string, const File*, std::less<>> by_name_;
  std::map<std::string, File> by_real_path_;
  size_t bytes_read_ = 0;
};

}  // namespace kernlane
