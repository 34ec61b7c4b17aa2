// The tarball's bin/kernlane. It is linked statically and starts the real program through the
// bundled loader, so the machine needs no C library of its own, and no variable has to be set.

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

// Without /proc, as in a bare container, the kernel still tells the path that was executed.
fs::path own_path() {
  std::error_code error;
  const fs::path path = fs::canonical("/proc/self/exe", error);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): this entry of the auxiliary vector is a pointer.
  return error ? fs::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), error) : path;
}

}  // namespace

int main(int argc, char** argv) {
  const fs::path folder = own_path().parent_path().parent_path() / "lib/kernlane";
  std::string loader = folder / "ld.so";
  std::string option = "--library-path";
  // The loader expands this to the program's folder. A real path could hold a separator.
  std::string libraries = "$ORIGIN";
  // The option replaces this variable, which is where some containers have the driver.
  if (const char* more = std::getenv("LD_LIBRARY_PATH"); more != nullptr && *more != '\0')
    libraries.append(":").append(more);
  std::string program = folder / "kernlane";
  std::vector<char*> arguments = {loader.data(), option.data(), libraries.data(), program.data()};
  for (int index = 1; index < argc; ++index) arguments.push_back(argv[index]);
  arguments.push_back(nullptr);
  execv(loader.c_str(), arguments.data());
  std::fprintf(stderr, "kernlane: %s: %s. Keep bin/ and lib/ together, and link to bin/kernlane.\n",
               loader.c_str(), std::strerror(errno));
  return 1;
}
