#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>

namespace kernlane {

// Removes a file or an empty folder when destroyed, or when a signal ends the program first.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::string path);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  size_t registration_;
};

// A private folder under TMPDIR that disappears with the files named through it.
class TemporaryFolder {
 public:
  TemporaryFolder();

  // The path for a file in the folder. Does not create it.
  std::string file(std::string_view name);

 private:
  TemporaryPath folder_;
  std::list<TemporaryPath> files_;
};

// Makes SIGINT, SIGTERM and SIGHUP remove every TemporaryPath before they end the program.
void remove_temporaries_on_signals();

}  // namespace kernlane
