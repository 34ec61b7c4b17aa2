#pragma once

// Finds the driver and CUPTI. NVIDIA's libraries are only ever loaded in a child process: some
// builds crash on their first call, and a broken driver can hang.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kernlane::record {

struct Driver {
  int cuda_version;  // 13000 for 13.0.
};
std::optional<Driver> find_driver();

struct GpuList {
  struct Gpu {
    std::string name;
    int compute_capability;  // 75 for 7.5.
  };
  std::vector<Gpu> gpus;
  std::string failure;  // Why the driver did not start, if it did not.
};
// Starts the driver, which can take seconds.
GpuList list_gpus();

struct Cupti {
  std::string path;
  uint32_t version = 0;
  std::string problem;  // Why it cannot be used, if it cannot.
};
// Tries one file, or a name that the loader looks for. Nothing if there is no such library.
std::optional<Cupti> try_cupti(const std::string& name, const std::optional<Driver>& driver);
// The copies in the usual places, up to the first that suits the driver best, which is then last.
std::vector<Cupti> search_cupti(const std::optional<Driver>& driver);

// What CUPTI says when it is asked for the first GPU's counters. It starts the driver.
enum class CounterAccess : uint8_t { kUnknown, kGranted, kDenied, kBusy };
CounterAccess try_counters(const Cupti& cupti);

// "12.4" for the API version 22.
std::string cupti_release(uint32_t version);

// The library that is injected. Throws if it is missing.
std::string find_injected_library();

}  // namespace kernlane::record
