#pragma once

// Runs a region of a CUDA program several times from the same device state, with CUPTI's Checkpoint
// API. It needs C++17 and -ldl, but neither libkernlane nor the toolkit's headers.

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace kernlane {
inline namespace v1 {

// Its text is one line: the cause and the remedy.
class ReplayError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CheckpointOptions {
  // For either reserve: keep no part of the copy there.
  static constexpr size_t kAll = SIZE_MAX;

  // The path of libcheckpoint.so. If empty: CUDA_HOME, the loader's path, then the usual folders.
  std::string library;
  // The copy goes to the device, then to the host, then to a file. These MiB are left free.
  size_t reserved_device_mib = 0;
  size_t reserved_host_mib = 0;
  // Faster, but right only if every pass writes the same blocks of memory as the first.
  bool restores_only_changes = false;
};

namespace replay_detail {

// CUpti_Checkpoint.
struct Handle {
  size_t size = sizeof(Handle);
  void* context = nullptr;
  size_t reserved_device_mib = 0;
  size_t reserved_host_mib = 0;
  uint8_t may_overwrite = 0;
  uint8_t optimizations = 0;
  void* state = nullptr;
};

template <class Function>
bool find_function(void* library, const char* name, Function*& function) {
  function = library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  return function != nullptr;
}

// The calling thread's context. libcheckpoint crashes without one, so the driver is asked first.
class Context {
 public:
  Context() {
    // A driver that the program has not loaded has no context.
    void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!find_function(driver, "cuCtxGetCurrent", get_current_) ||
        !find_function(driver, "cuCtxSynchronize", synchronize_) || get_current_(&handle_) != 0 ||
        handle_ == nullptr) {
      throw ReplayError(
          "checkpoint: this thread has no CUDA context. Call cudaSetDevice first, and check that "
          "it succeeds");
    }
    if (!find_function(driver, "cuCtxGetId", get_id_))
      throw ReplayError("checkpoint: the driver is too old. Install one for CUDA 12 or later");
    if (get_id_(handle_, &id_) != 0) throw_destroyed();
  }

  void* handle() const { return handle_; }

  // A context that was reset keeps its handle, but not its id.
  bool is_alive() const {
    unsigned long long id = 0;
    return get_id_(handle_, &id) == 0 && id == id_;
  }

  // Work in flight would change the memory while it is copied.
  void wait() const {
    if (!is_alive()) throw_destroyed();
    if (void* current = nullptr; get_current_(&current) != 0 || current != handle_)
      throw ReplayError("checkpoint: another context is current. Make the saved one current again");
    if (const int status = synchronize_(); status != 0) {
      throw ReplayError("checkpoint: waiting for the GPU gave CUDA error " +
                        std::to_string(status) +
                        ". End any stream capture, and check the work that was launched before");
    }
  }

 private:
  [[noreturn]] static void throw_destroyed() {
    throw ReplayError("checkpoint: the context was destroyed. Reset the device only afterwards");
  }

  int (*get_current_)(void**) = nullptr;
  int (*get_id_)(void*, unsigned long long*) = nullptr;
  int (*synchronize_)() = nullptr;
  void* handle_ = nullptr;
  unsigned long long id_ = 0;
};

inline std::vector<std::string> usual_libraries() {
  std::vector<std::string> paths;
  const auto add_toolkit = [&](const char* toolkit) {
    if (toolkit == nullptr || *toolkit == '\0') return;
    for (const char* folder : {"/extras/CUPTI/lib64", "/lib64", "/lib"})
      paths.push_back(std::string(toolkit) + folder + "/libcheckpoint.so");
  };
  add_toolkit(std::getenv("CUDA_HOME"));
  add_toolkit(std::getenv("CUDA_PATH"));
  paths.emplace_back("libcheckpoint.so");
  add_toolkit("/usr/local/cuda");
  add_toolkit("/opt/cuda");
  return paths;
}

// It stays loaded, since it leaves state in the driver.
struct Library {
  explicit Library(const std::string& chosen) {
    for (const std::string& path : chosen.empty() ? usual_libraries() : std::vector{chosen}) {
      void* library = dlopen(path.c_str(), RTLD_NOW);
      if (find_function(library, "cuptiCheckpointSave", save) &&
          find_function(library, "cuptiCheckpointRestore", restore) &&
          find_function(library, "cuptiCheckpointFree", release))
        return;
    }
    throw ReplayError("checkpoint: cannot load " + (chosen.empty() ? "libcheckpoint.so" : chosen) +
                      ". It comes with CUPTI: set CUDA_HOME, or CheckpointOptions::library");
  }

  int (*save)(Handle*) = nullptr;
  int (*restore)(Handle*) = nullptr;
  int (*release)(Handle*) = nullptr;
};

inline void check(int result, const std::string& action) {
  enum : uint8_t { kInvalidDevice = 2, kOutOfMemory = 8, kNoPermission = 35 };
  if (result == 0) return;
  const char* remedy = "Use the libcheckpoint.so of a toolkit that the driver supports";
  if (result == kInvalidDevice) remedy = "This GPU has no checkpoints; use another";
  if (result == kOutOfMemory) remedy = "Free some memory, or reserve less";
  if (result == kNoPermission)
    remedy = "Run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0";
  throw ReplayError("checkpoint: " + action + " gave CUPTI error " + std::to_string(result) + ". " +
                    remedy);
}

}  // namespace replay_detail

// The device memory and pinned host memory of the current context, as they were when this was made.
// Until it ends, the program may launch and copy, but must not allocate or free on the device.
class Checkpoint {
 public:
  // Waits for the context's work, then saves. Throws ReplayError.
  explicit Checkpoint(const CheckpointOptions& options = {}) : library_(options.library) {
    handle_.context = context_.handle();
    handle_.reserved_device_mib = options.reserved_device_mib;
    handle_.reserved_host_mib = options.reserved_host_mib;
    handle_.optimizations = options.restores_only_changes ? 1 : 0;
    context_.wait();
    replay_detail::check(library_.save(&handle_), "saving");
  }
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint() {
    if (context_.is_alive()) library_.release(&handle_);
  }

  // Waits for the context's work, then puts the memory back. Throws ReplayError.
  void restore() {
    context_.wait();
    replay_detail::check(library_.restore(&handle_), "restoring");
  }

 private:
  replay_detail::Context context_;  // First, so that nothing is loaded without one.
  replay_detail::Library library_;
  replay_detail::Handle handle_;
};

// Calls `region(pass)`, counting from 0, until it returns true. Each pass starts from the state
// that the first found, and what the last one wrote stays. Returns the number of passes.
template <class Region>
size_t replay_until(Region&& region, const CheckpointOptions& options = {}) {
  Checkpoint checkpoint(options);
  size_t passes = 0;
  while (!region(passes++)) checkpoint.restore();
  return passes;
}

// The same for a known number of passes. One alone needs no checkpoint, and gets none.
template <class Region>
void replay(size_t passes, Region&& region, const CheckpointOptions& options = {}) {
  if (passes == 1) region(size_t{0});
  if (passes <= 1) return;
  const auto run_pass = [&](size_t pass) {
    region(pass);
    return pass + 1 == passes;
  };
  replay_until(run_pass, options);
}

}  // namespace v1
}  // namespace kernlane
