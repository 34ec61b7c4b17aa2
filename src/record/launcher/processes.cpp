#include "record/launcher/processes.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <fstream>
#include <iterator>

#include "base/parse.h"

namespace kernlane::record {

std::optional<int> parent_of(int pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:\t")) return parse_whole<int>(line.substr(line.find('\t') + 1));
  }
  return std::nullopt;
}

std::vector<int> children_of(int pid) {
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
  return {std::istream_iterator<int>(children), {}};
}

bool is_descendant(int pid, int ancestor) {
  // If one in between ends during the walk, its children have a new parent the next time.
  for (int attempt = 0; attempt < 3; ++attempt) {
    std::optional<int> next = pid;
    while (next && *next > 1 && *next != ancestor) next = parent_of(*next);
    if (next) return *next == ancestor;
  }
  return false;
}

std::string command_line_of(int pid) {
  std::string arguments(1000, '\0');
  std::ifstream file(fmt::format("/proc/{}/cmdline", pid));
  file.read(arguments.data(), static_cast<std::streamsize>(arguments.size()));
  arguments.resize(static_cast<size_t>(file.gcount()));
  return arguments;
}

void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace kernlane::record
