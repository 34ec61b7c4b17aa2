#include "record/launcher/doctor.h"

#include <fmt/core.h>

#include <fstream>

#include "base/error.h"
#include "record/armnn/socket.h"
#include "record/launcher/probe.h"

namespace kernlane::record {
namespace {

// The value after `key` in a file of "key value" lines. Empty if there is none.
std::string value_in(const char* path, std::string_view key) {
  std::ifstream file(path);
  std::string word;
  while (file >> word && word != key) {
  }
  return file >> word ? word : "";
}

// For when CUPTI cannot be asked.
CounterAccess access_by_settings() {
  constexpr unsigned kSysAdmin = 21;
  constexpr unsigned kPerfmon = 38;
  const std::string restricted = value_in("/proc/driver/nvidia/params", "RmProfilingAdminOnly:");
  if (restricted.empty()) return CounterAccess::kUnknown;
  const uint64_t capabilities =
      std::strtoull(value_in("/proc/self/status", "CapEff:").c_str(), nullptr, 16);
  const bool is_privileged = (((capabilities >> kSysAdmin) | (capabilities >> kPerfmon)) & 1U) != 0;
  return restricted == "0" || is_privileged ? CounterAccess::kGranted : CounterAccess::kDenied;
}

class Examination {
 public:
  Examination() {
    table_.add_fields({{"check", "Check"},
                       {"status", "Status"},
                       {"detail", "Found, and what to do", Unit::kProse},
                       {"finding", "", Unit::kText, Priority::kDataOnly},
                       {"remedy", "", Unit::kText, Priority::kDataOnly},
                       {"path", "", Unit::kText, Priority::kDataOnly}});
  }

  ResultTable run() {
    check_library();
    check_driver();
    check_gpus();
    check_cupti();
    check_counters();
    check_armnn();
    return std::move(table_);
  }

 private:
  void add(std::string_view check, std::string_view status, const std::string& finding,
           const std::string& remedy = "", const std::string& path = "") {
    table_.add_cells({check, status,
                      table_.keep(finding + "." + (remedy.empty() ? "" : " " + remedy + ".")),
                      table_.keep(finding), table_.keep(remedy), table_.keep(path)});
  }

  void check_library() {
    try {
      add("NVTX", "ok",
          "Ranges can be recorded with or without a GPU, by " + find_injected_library());
    } catch (const Error&) {
      add("NVTX", "missing", "The library that records is missing",
          "Install kernlane again, keeping bin/ and lib/ together");
    }
  }

  void check_driver() {
    if (!driver_) {
      return add("Driver", "missing", "libcuda.so.1 does not load",
                 "Install NVIDIA's driver. In a container, start it with --gpus all or --nv; on a "
                 "cluster, use a GPU node");
    }
    const std::string finding = fmt::format("It supports CUDA {}.{}", driver_->cuda_version / 1000,
                                            driver_->cuda_version % 1000 / 10);
    driver_->cuda_version >= 12000
        ? add("Driver", "ok", finding)
        : add("Driver", "too old", finding, "Upgrade to driver 525 or later");
  }

  void check_gpus() {
    if (!driver_)
      return add("GPU", "missing", "None can be used without the driver", "Mend the driver first");
    const GpuList list = list_gpus();
    if (list.gpus.empty()) {
      return add(
          "GPU", "missing", list.failure.empty() ? "The driver sees none" : list.failure,
          "Check nvidia-smi and CUDA_VISIBLE_DEVICES; on a cluster, ask the scheduler for a GPU");
    }
    for (const GpuList::Gpu& gpu : list.gpus) {
      const std::string finding =
          fmt::format("{}, compute capability {}.{}", gpu.name, gpu.compute_capability / 10,
                      gpu.compute_capability % 10);
      add("GPU", "ok", finding,
          gpu.compute_capability < 75 ? "CUPTI 13 does not support it, so give --cupti a CUPTI 12"
                                      : "");
    }
  }

  void check_cupti() {
    const std::vector<Cupti> found = search_cupti(driver_);
    const bool has_one = !found.empty() && found.back().problem.empty();
    for (const Cupti& cupti : found) {
      if (!cupti.problem.empty())
        add("CUPTI", "unusable", fmt::format("{}: {}", cupti.path, cupti.problem));
    }
    if (has_one) {
      cupti_ = found.back();
      return add("CUPTI", "ok",
                 fmt::format("{} at {}. A program that brings its own uses that",
                             cupti_release(found.back().version), found.back().path),
                 "", found.back().path);
    }
    add("CUPTI", "missing",
        "No usable copy is in the usual places, though a program such as PyTorch may bring its own",
        "Install the CUDA toolkit or conda-forge's cuda-cupti, no newer than the driver; then set "
        "CUDA_HOME or give --cupti");
  }

  void check_counters() {
    CounterAccess access = driver_ && cupti_ ? try_counters(*cupti_) : CounterAccess::kUnknown;
    if (access == CounterAccess::kUnknown) access = access_by_settings();
    switch (access) {
      case CounterAccess::kGranted:
        return add("Counters", "ok", "This user may read hardware counters");
      case CounterAccess::kDenied:
        return add("Counters", "denied",
                   "Only administrators may read hardware counters. Tracing needs no permission",
                   "Load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0, or run with "
                   "CAP_SYS_ADMIN");
      case CounterAccess::kBusy:
        return add(
            "Counters", "taken",
            "Another tool, such as DCGM or Nsight, holds the hardware counters. Tracing does "
            "not need them",
            "Stop it, or run `dcgmi profile --pause`");
      case CounterAccess::kUnknown:
        return add(
            "Counters", "unknown",
            "The driver does not say who may read hardware counters. Tracing needs no permission");
    }
  }

  void check_armnn() {
    const ArmnnSocket socket = ArmnnSocket::bind();
    if (socket.failure == 0)
      return add("Arm NN", "ok",
                 "Its socket is free, so programs that enable profiling can be recorded");
    add("Arm NN", socket.is_taken() ? "taken" : "denied", socket.cause(), socket.remedy());
  }

  ResultTable table_;
  std::optional<Driver> driver_ = find_driver();
  std::optional<Cupti> cupti_;
};

}  // namespace

ResultTable examine_machine() { return Examination().run(); }

}  // namespace kernlane::record
