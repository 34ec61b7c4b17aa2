#include "base/temporary.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/error.h"

namespace kernlane {
namespace {

// A signal handler may not allocate or lock, so the paths sit in a fixed array. Inputs are opened
// one at a time, which needs far fewer places than this.
std::array<std::atomic<const char*>, 64> registered_paths;

size_t register_path(const char* path) {
  for (size_t place = 0; place < registered_paths.size(); ++place) {
    const char* expected = nullptr;
    if (registered_paths[place].compare_exchange_strong(expected, path)) return place;
  }
  return registered_paths.size();
}

void remove_and_end(int signal_number) {
  // Files first, so that their folders are empty.
  for (const auto remove : {unlink, rmdir}) {
    for (const auto& place : registered_paths) {
      if (const char* path = place.load()) remove(path);
    }
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

std::string make_folder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = parent + "/kernlane-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw Error(parent, "cannot make a temporary folder: " + system_message(errno),
                "Set TMPDIR to a writable folder");
  }
  return path;
}

}  // namespace

TemporaryPath::TemporaryPath(std::string path)
    : path_(std::move(path)), registration_(register_path(path_.c_str())) {}

TemporaryPath::~TemporaryPath() {
  if (unlink(path_.c_str()) != 0) rmdir(path_.c_str());
  if (registration_ < registered_paths.size()) registered_paths[registration_] = nullptr;
}

TemporaryFolder::TemporaryFolder() : folder_(make_folder()) {}

std::string TemporaryFolder::file(std::string_view name) {
  return files_.emplace_back(folder_.path() + "/" + std::string(name)).path();
}

void remove_temporaries_on_signals() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup a signal is ignored on purpose, and must stay so.
    if (std::signal(signal_number, remove_and_end) == SIG_IGN) std::signal(signal_number, SIG_IGN);
  }
}

}  // namespace kernlane
