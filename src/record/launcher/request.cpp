#include "record/launcher/request.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "record/wire/settings.h"

namespace kernlane::record {
namespace {

struct NamedFeature {
  std::string_view name;
  wire::Feature feature;
  bool is_default;
};

constexpr auto kFeatures = std::to_array<NamedFeature>({
    {"kernels", wire::kKernels, true},
    {"copies", wire::kCopies, true},
    {"api", wire::kApi, true},
    {"sync", wire::kSync, true},
    {"events", wire::kEvents, true},
    {"memory", wire::kMemory, true},
    {"jit", wire::kJit, true},
    {"external", wire::kExternal, true},
    {"overhead", wire::kOverhead, true},
    {"nvtx", wire::kNvtx, true},
    {"unified-memory", wire::kUnifiedMemory, false},
    {"modules", wire::kModules, false},
    {"openacc", wire::kOpenAcc, false},
    {"openmp", wire::kOpenMp, false},
    {"links", wire::kLinks, false},
    {"environment", wire::kEnvironment, false},
    {"whole-graphs", wire::kWholeGraphs, false},
});

std::string value_of(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  if (value == nullptr)
    throw UsageError(fmt::format("the output's name uses %q{{{0}}}, but {0} is not set", variable));
  return value;
}

}  // namespace

Request::Request() : features(0) {
  for (const NamedFeature& named : kFeatures) features |= named.is_default ? named.feature : 0U;
}

uint32_t change_features(uint32_t features, const std::vector<std::string>& names) {
  const auto is_change = [](const std::string& name) {
    return name.starts_with('+') || name.starts_with('-');
  };
  if (!std::ranges::all_of(names, is_change)) {
    for (const NamedFeature& named : kFeatures) features &= ~uint32_t{named.feature};
  }
  for (const std::string& name : names) {
    const auto* named =
        std::ranges::find(kFeatures, name.substr(is_change(name) ? 1 : 0), &NamedFeature::name);
    if (named == kFeatures.end()) {
      throw UsageError(fmt::format("--trace takes {}, {}; not '{}'", feature_names(true),
                                   feature_names(false), name));
    }
    features =
        name.starts_with('-') ? features & ~uint32_t{named->feature} : features | named->feature;
  }
  return features;
}

std::string feature_names(bool on_by_default) {
  std::string names;
  for (const NamedFeature& named : kFeatures) {
    if (named.is_default == on_by_default)
      names.append(names.empty() ? "" : ", ").append(named.name);
  }
  return names;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string expand_output_name(const std::string& pattern, int pid) {
  std::string name;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      name += pattern[at];
      continue;
    }
    const std::string_view rest = std::string_view(pattern).substr(++at);
    if (rest.starts_with('%')) {
      name += '%';
    } else if (rest.starts_with('p')) {
      name += std::to_string(pid);
    } else if (rest.starts_with('h')) {
      name += host_name();
    } else if (const size_t close = rest.find('}');
               rest.starts_with("q{") && close != std::string_view::npos) {
      name += value_of(std::string(rest.substr(2, close - 2)));
      at += close;
    } else {
      throw UsageError("in the output's name, % must be followed by p, h, q{VAR} or %");
    }
  }
  return name;
}

}  // namespace kernlane::record
