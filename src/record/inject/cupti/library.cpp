#include "record/inject/cupti/library.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>

#include "record/inject/channel.h"
#include "record/inject/process.h"

namespace kernlane::inject::cupti {
namespace {

Library the_library;

struct Search {
  char loaded[PATH_MAX];
  char in_python[PATH_MAX];
};

// PyTorch's wheels bring their own CUPTI. It must be that one: the first copy loaded answers every
// later request for its name, and an older one would break `import torch`.
void look_among_python_packages(const char* object, char (&found)[PATH_MAX]) {
  const char* packages = std::strstr(object, "-packages/");
  if (packages == nullptr) return;
  const auto length = static_cast<int>(std::strchr(packages, '/') - object);
  for (const char* place :
       {"nvidia/cu13/lib/libcupti.so.13", "nvidia/cuda_cupti/lib/libcupti.so.12"}) {
    const int needed = std::snprintf(found, sizeof found, "%.*s/%s", length, object, place);
    if (needed < PATH_MAX && access(found, R_OK) == 0) return;
  }
  found[0] = '\0';
}

int look_at(dl_phdr_info* object, size_t /*size*/, void* state) {
  Search& search = *static_cast<Search*>(state);
  const char* slash = std::strrchr(object->dlpi_name, '/');
  const std::string_view name = slash != nullptr ? slash + 1 : object->dlpi_name;
  // Wheels may add a hash to the name.
  if (name.starts_with("libcupti.so") || name.starts_with("libcupti-")) {
    std::snprintf(search.loaded, sizeof search.loaded, "%s", object->dlpi_name);
    return 1;
  }
  if (search.in_python[0] == '\0') look_among_python_packages(object->dlpi_name, search.in_python);
  return 0;
}

// Two copies in one process would fight over the driver, so one that is loaded always wins.
const char* choose_path(Search& search) {
  dl_iterate_phdr(look_at, &search);
  if (search.loaded[0] != '\0') return search.loaded;
  return search.in_python[0] != '\0' && !settings().has(wire::kCuptiIsChosen) ? search.in_python
                                                                              : chosen_cupti();
}

template <class Function>
bool bind(void* handle, const char* symbol, bool required, Function& function) {
  function = reinterpret_cast<Function>(dlsym(handle, symbol));
  if (function != nullptr || !required) return true;
  notice_of_loss("GPU work is not recorded: this CUPTI lacks %s. Use CUPTI 12.1 or later.", symbol);
  return false;
}

}  // namespace

const Library& library() { return the_library; }

bool load_library() {
  static Search search;  // Too large for a thread that has a small stack.
  const char* path = choose_path(search);
  if (*path == '\0') {
    notice_of_loss(
        "GPU work is not recorded: no usable CUPTI was found. `kernlane doctor` says how to get "
        "one.");
    return false;
  }
  void* handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) {
    notice_of_loss("GPU work is not recorded: %s.", dlerror());
    return false;
  }
  the_library.handle = handle;
#define KERNLANE_CUPTI_BIND(member, symbol, required, parameters) \
  bind(handle, #symbol, required, the_library.member)&&
  if (!(KERNLANE_CUPTI_FUNCTIONS(KERNLANE_CUPTI_BIND)
            check(the_library.get_version(&the_library.version), "cuptiGetVersion")))
    return false;
  if (the_library.version < kFirstSupported || the_library.version >= kCupti14) {
    notice_of_loss(
        "GPU work is not recorded: %s has API version %u, and kernlane knows CUPTI 12.1 to 13.",
        path, the_library.version);
    return false;
  }
  return true;
}

const char* name_of(Result result) {
  const char* name = nullptr;
  return the_library.get_result_string(result, &name) == kSuccess && name != nullptr
             ? name
             : "an unknown CUPTI error";
}

bool check(Result result, const char* what) {
  // A call that fails ten times a second must not fill the ring.
  constexpr uint32_t kMostNotices = 100;
  static std::atomic<uint32_t> notices{0};
  if (result != kSuccess && notices++ < kMostNotices)
    notice("%s failed: %s.", what, name_of(result));
  return result == kSuccess;
}

}  // namespace kernlane::inject::cupti
