#pragma once

// The metrics of NVIDIA's chips, as CUPTI knows them. None of this needs a GPU or a driver.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "counters/cupti_library.h"
#include "counters/host_abi.h"

namespace kernlane::counters {

// It holds the catalogue, and reads counter images for CUPTI.
inline constexpr const char* kNvperfLibrary = "libnvperf_host.so";

// Throws unless this CUPTI has a catalogue.
std::vector<std::string> list_chips(const CuptiLibrary& cupti);
// CUPTI's spelling of a chip's name. Throws UsageError if it knows no such chip.
std::string find_chip(const CuptiLibrary& cupti, std::string_view name);

struct BaseMetric {
  std::string name;  // Such as dram__bytes. It takes a suffix, such as .sum.
  MetricType type;
};
// The name up to its suffix. Some have dots before their "__" as well.
std::string_view base_of(std::string_view name);
// The suffix of a name that was given without one.
std::string_view usual_suffix(MetricType type);

struct MetricProperties {
  std::string description;
  std::string hardware_unit;
  std::string dimension;
  MetricType type = MetricType::kCounter;
};

// One profiler of one chip.
class Catalogue {
 public:
  // Nothing if CUPTI has no such profiler for the chip.
  static std::optional<Catalogue> open(const CuptiLibrary& cupti, const std::string& chip,
                                       Profiler profiler);
  // The same, but throws UsageError.
  static Catalogue require(const CuptiLibrary& cupti, const std::string& chip, Profiler profiler);

  const std::string& chip() const { return chip_; }
  abi::HostObject* host() const { return host_.get(); }

  std::vector<BaseMetric> base_metrics() const;
  std::vector<std::string> suffixes(const BaseMetric& metric) const;
  // Of a name with its suffix. Nothing if the chip lacks it.
  std::optional<MetricProperties> properties(const std::string& name) const;
  // Those of the names that the chip has.
  std::vector<std::string> known_among(std::span<const std::string> names) const;

  // These two take names that the chip has.
  // The place of the first that cannot be collected together with those before it.
  std::optional<size_t> first_conflict(std::span<const std::string> names) const;
  // How often a kernel must run for them all to be collected.
  size_t passes(std::span<const std::string> names) const;
  // The most raw counters that one pass can take. Nothing if CUPTI does not say.
  std::optional<size_t> most_in_a_pass() const;

 private:
  struct Close {
    const CuptiLibrary* cupti;
    void operator()(abi::HostObject* host) const;
  };

  Catalogue(const CuptiLibrary& cupti, std::string chip, Profiler profiler, abi::HostObject* host);
  uint32_t add(const std::string& name) const;
  template <class Parameters>
  void run(const char* function, Parameters& parameters) const {
    cupti_->check(cupti_->call(function, &parameters), function);
  }

  const CuptiLibrary* cupti_;
  std::string chip_;
  Profiler profiler_;
  std::unique_ptr<abi::HostObject, Close> host_;
};

// Names as CUPTI takes them. They point into `names`.
std::vector<const char*> c_strings(std::span<const std::string> names);

struct SassMetric {
  std::string name;
  std::string description;
};
// What can be counted for each instruction. Empty if the chip has no such profiler.
std::vector<SassMetric> list_sass_metrics(const CuptiLibrary& cupti, const std::string& chip);

}  // namespace kernlane::counters
