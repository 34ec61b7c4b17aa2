// Uses kernlane/replay.h, and prints what happens. Usage: replay-program CASE DRIVER LIBRARY.
// An empty DRIVER loads none, and an empty LIBRARY is searched for.

#include <cstdio>
#include <string_view>

#include "device.h"
#include "kernlane/replay.h"

namespace {

void play(std::string_view name, Device& device, kernlane::CheckpointOptions options) {
  static char contexts[2];
  if (name != "no-context") device.current = reinterpret_cast<CUcontext>(&contexts[0]);
  device.context_id = name == "destroyed-before" ? 0 : 1;
  device.is_capturing = name == "capturing";
  device.in_flight = 10;

  const auto region = [&](size_t pass) {
    std::printf("pass %zu finds %d\n", pass, device.memory);
    device.in_flight += 1;
    if (name == "throws") throw std::runtime_error("the region failed");
    if (name == "destroyed") device.context_id = 0;
    if (name == "reset") device.context_id = 2;
    if (name == "switched") device.current = reinterpret_cast<CUcontext>(&contexts[1]);
    return pass == 1;
  };
  if (name == "until") {
    options.reserved_device_mib = kernlane::CheckpointOptions::kAll;
    options.reserved_host_mib = 64;
    options.restores_only_changes = true;
    std::printf("%zu passes\n", kernlane::replay_until(region, options));
  } else if (name == "never" || name == "once") {
    kernlane::replay(name == "once" ? 1 : 0, region, options);
  } else {
    kernlane::replay(3, region, options);
  }
  std::printf("ends with %d\n", device.memory + device.in_flight);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  void* driver = *argv[2] != '\0' ? dlopen(argv[2], RTLD_NOW) : nullptr;
  if (*argv[2] != '\0' && driver == nullptr) return 2;
  Device absent;
  decltype(&standin_device) device_of = nullptr;
  kernlane::replay_detail::find_function(driver, "standin_device", device_of);
  kernlane::CheckpointOptions options;
  options.library = argv[3];
  try {
    play(argv[1], device_of != nullptr ? *device_of() : absent, options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
