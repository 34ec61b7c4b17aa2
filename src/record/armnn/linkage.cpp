#include "record/armnn/linkage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "base/descriptor.h"
#include "record/launcher/processes.h"

namespace kernlane::record {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLibrary = "libarmnn.so";

class Executable {
 public:
  explicit Executable(const std::string& path)
      : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr));
  }

  // Empty for a script or a static program.
  std::string loader() const {
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf_.get(), index, &segment) != nullptr; ++index) {
      if (segment.p_type != PT_INTERP) continue;
      const std::string path = read(segment.p_offset, std::min<size_t>(segment.p_filesz, 4096));
      return path.substr(0, path.find('\0'));
    }
    return "";
  }

  // Only its first 32 MiB, so that a huge program starts without delay.
  std::string constants() const {
    size_t names = 0;
    if (elf_getshdrstrndx(elf_.get(), &names) != 0) return "";
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header{};
      if (gelf_getshdr(section, &header) == nullptr) continue;
      const char* name = elf_strptr(elf_.get(), names, header.sh_name);
      if (name != nullptr && name == std::string_view(".rodata"))
        return read(header.sh_offset, std::min<size_t>(header.sh_size, size_t{32} << 20));
    }
    return "";
  }

 private:
  std::string read(uint64_t offset, size_t size) const {
    std::string bytes(size, '\0');
    const ssize_t length = pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset));
    bytes.resize(static_cast<size_t>(std::max<ssize_t>(length, 0)));
    return bytes;
  }

  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

// As ldd does. Only the loader knows all its rules for finding libraries, and it runs none of them.
std::string list_libraries(std::string loader, std::string program) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor list(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  std::string option = "--list";
  const std::array<char*, 4> arguments = {loader.data(), option.data(), program.data(), nullptr};
  int child = 0;
  const int failure =
      posix_spawn(&child, loader.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure != 0) return "";
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t length = 0; (length = read(list.get(), part.data(), part.size())) > 0;)
    text.append(part.data(), static_cast<size_t>(length));
  waitpid(child, nullptr, 0);
  return text;
}

bool has_loaded_armnn(int pid) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    if (line.find(kLibrary) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

bool links_armnn(const std::string& path) {
  const Executable executable(path);
  std::error_code error;
  if (const std::string loader = executable.loader();
      fs::path(loader).filename().string().starts_with("ld") &&
      list_libraries(loader, fs::canonical(path, error)).find(kLibrary) != std::string::npos)
    return true;
  // The name of a type survives stripping. It is put together here, or kernlane would hold it too.
  const std::string type = fmt::format("N5armnn{}E", "8IRuntime");
  const std::string constants = executable.constants();
  return memmem(constants.data(), constants.size(), type.data(), type.size()) != nullptr;
}

bool has_descendant_with_armnn() {
  constexpr size_t kMostProcesses = 64;
  std::vector<int> family = children_of(getpid());
  for (size_t index = 0; index < std::min(family.size(), kMostProcesses); ++index) {
    if (has_loaded_armnn(family[index])) return true;
    for (const int child : children_of(family[index])) family.push_back(child);
  }
  return false;
}

}  // namespace kernlane::record
