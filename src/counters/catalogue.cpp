#include "counters/catalogue.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.h"

namespace kernlane::counters {
namespace {

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// CUPTI asks the loader for this library by name alone, so it would miss the copy that came with
// it.
void load_nvperf_beside(const CuptiLibrary& cupti) {
  const auto path = std::filesystem::path(cupti.path()).replace_filename(kNvperfLibrary);
  if (dlopen(kNvperfLibrary, RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlopen(path.c_str(), RTLD_LAZY);
}

}  // namespace

std::vector<std::string> list_chips(const CuptiLibrary& cupti) {
  constexpr const char* kFunction = "cuptiProfilerHostGetSupportedChips";
  if (!cupti.has(kFunction)) {
    throw Error(cupti.path(), "this CUPTI is too old for hardware counters",
                "Give --cupti one of CUDA 12.6 Update 2 or later");
  }
  load_nvperf_beside(cupti);
  abi::GetSupportedChips chips;
  if (cupti.call(kFunction, &chips) != 0) {
    throw Error(
        cupti.path(), fmt::format("it finds no {} that suits it", kNvperfLibrary),
        "Give --cupti a libcupti.so that has that library beside it, as the CUDA toolkit's does");
  }
  return {chips.names, chips.names + chips.count};
}

std::string find_chip(const CuptiLibrary& cupti, std::string_view name) {
  std::string chip(name);
  for (char& letter : chip) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  const std::vector<std::string> chips = list_chips(cupti);
  if (std::ranges::find(chips, chip) != chips.end()) return chip;
  throw UsageError(fmt::format(
      "this CUPTI knows no chip '{}'. It knows {}. An A100 is a GA100, and an H100 a GH100", name,
      fmt::join(chips, ", ")));
}

std::string_view base_of(std::string_view name) {
  const size_t mark = name.find("__");
  return name.substr(0, name.find('.', mark == std::string_view::npos ? 0 : mark));
}

std::string_view usual_suffix(MetricType type) {
  if (type == MetricType::kThroughput) return ".avg.pct_of_peak_sustained_elapsed";
  return type == MetricType::kRatio ? ".ratio" : ".sum";
}

Catalogue::Catalogue(const CuptiLibrary& cupti, std::string chip, Profiler profiler,
                     abi::HostObject* host)
    : cupti_(&cupti), chip_(std::move(chip)), profiler_(profiler), host_(host, Close{&cupti}) {}

void Catalogue::Close::operator()(abi::HostObject* host) const {
  abi::Deinitialize parameters{.host = host};
  cupti->call("cuptiProfilerHostDeinitialize", &parameters);
}

std::optional<Catalogue> Catalogue::open(const CuptiLibrary& cupti, const std::string& chip,
                                         Profiler profiler) {
  const std::vector<std::string> chips = list_chips(cupti);
  abi::Initialize parameters{.profiler = profiler, .chip = chip.c_str()};
  if (std::ranges::find(chips, chip) == chips.end() ||
      cupti.call("cuptiProfilerHostInitialize", &parameters) != 0)
    return std::nullopt;
  return Catalogue(cupti, chip, profiler, parameters.host);
}

Catalogue Catalogue::require(const CuptiLibrary& cupti, const std::string& chip,
                             Profiler profiler) {
  if (std::optional<Catalogue> found = open(cupti, chip, profiler)) return std::move(*found);
  throw UsageError(fmt::format("this CUPTI has no {} for {}. See `kernlane counters --chips`",
                               profiler == Profiler::kRange ? "metrics" : "PM sampling", chip));
}

std::vector<BaseMetric> Catalogue::base_metrics() const {
  std::vector<BaseMetric> metrics;
  for (const MetricType type :
       {MetricType::kCounter, MetricType::kRatio, MetricType::kThroughput}) {
    abi::GetBaseMetrics list{.host = host(), .type = type};
    run("cuptiProfilerHostGetBaseMetrics", list);
    for (const char* name : std::span(list.names, list.count)) metrics.push_back({name, type});
  }
  return metrics;
}

std::vector<std::string> Catalogue::suffixes(const BaseMetric& metric) const {
  abi::GetSubMetrics list{.host = host(), .type = metric.type, .name = metric.name.c_str()};
  run("cuptiProfilerHostGetSubMetrics", list);
  return {list.suffixes, list.suffixes + list.count};
}

std::optional<MetricProperties> Catalogue::properties(const std::string& name) const {
  abi::GetMetricProperties found{.host = host(), .name = name.c_str()};
  if (cupti_->call("cuptiProfilerHostGetMetricProperties", &found) != 0) return std::nullopt;
  return MetricProperties{text_of(found.description), text_of(found.hardware_unit),
                          text_of(found.dimension), found.type};
}

std::vector<std::string> Catalogue::known_among(std::span<const std::string> names) const {
  std::vector<std::string> known;
  std::ranges::copy_if(names, std::back_inserter(known),
                       [&](const std::string& name) { return properties(name).has_value(); });
  return known;
}

uint32_t Catalogue::add(const std::string& name) const {
  const char* text = name.c_str();
  abi::ConfigAddMetrics parameters{.host = host(), .names = &text, .count = 1};
  return cupti_->call("cuptiProfilerHostConfigAddMetrics", &parameters);
}

// A host object keeps what was added to it, so these two take one of their own.
std::optional<size_t> Catalogue::first_conflict(std::span<const std::string> names) const {
  const Catalogue fresh = require(*cupti_, chip_, profiler_);
  for (size_t index = 0; index < names.size(); ++index) {
    if (fresh.add(names[index]) != 0) return index;
  }
  return std::nullopt;
}

size_t Catalogue::passes(std::span<const std::string> names) const {
  if (names.empty()) return 0;
  const Catalogue fresh = require(*cupti_, chip_, profiler_);
  std::vector<const char*> texts = c_strings(names);
  abi::ConfigAddMetrics added{.host = fresh.host(), .names = texts.data(), .count = texts.size()};
  run("cuptiProfilerHostConfigAddMetrics", added);
  abi::GetConfigImageSize size{.host = fresh.host()};
  run("cuptiProfilerHostGetConfigImageSize", size);
  std::vector<uint8_t> config(size.config_size);
  abi::GetConfigImage image{
      .host = fresh.host(), .config_size = config.size(), .config = config.data()};
  run("cuptiProfilerHostGetConfigImage", image);
  abi::GetNumOfPasses count{.config_size = config.size(), .config = config.data()};
  run("cuptiProfilerHostGetNumOfPasses", count);
  return count.passes;
}

std::optional<size_t> Catalogue::most_in_a_pass() const {
  constexpr const char* kFunction = "cuptiProfilerHostGetMaxNumHardwareMetricsPerPass";
  abi::GetMaxNumHardwareMetricsPerPass found{.profiler = profiler_, .chip = chip_.c_str()};
  if (!cupti_->has(kFunction) || cupti_->call(kFunction, &found) != 0) return std::nullopt;
  return found.most;
}

std::vector<const char*> c_strings(std::span<const std::string> names) {
  std::vector<const char*> texts(names.size());
  std::ranges::transform(names, texts.begin(),
                         [](const std::string& name) { return name.c_str(); });
  return texts;
}

std::vector<SassMetric> list_sass_metrics(const CuptiLibrary& cupti, const std::string& chip) {
  // CUPTI answers only once a host object has been made.
  const std::optional<Catalogue> host = Catalogue::open(cupti, chip, Profiler::kRange);
  abi::SassMetricsGetNumOfMetrics size{.chip = chip.c_str()};
  if (!host || cupti.call("cuptiSassMetricsGetNumOfMetrics", &size) != 0) return {};
  std::vector<abi::SassMetric> found(size.count);
  abi::SassMetricsGetMetrics list{
      .chip = chip.c_str(), .count = found.size(), .metrics = found.data()};
  cupti.check(cupti.call("cuptiSassMetricsGetMetrics", &list), "cuptiSassMetricsGetMetrics");
  std::vector<SassMetric> metrics(found.size());
  std::ranges::transform(found, metrics.begin(), [](const abi::SassMetric& metric) {
    return SassMetric{text_of(metric.name), text_of(metric.description)};
  });
  return metrics;
}

}  // namespace kernlane::counters
