#include "model/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>

namespace kernlane {
namespace {

// The build wraps each file of ids/ in a string literal.
constexpr std::string_view kRuntimeCalls =
#include "runtime_calls.inc"
    ;
constexpr std::string_view kDriverCalls =
#include "driver_calls.inc"
    ;
constexpr std::string_view kMetrics =
#include "metrics.inc"
    ;
constexpr std::string_view kMetricTitles =
#include "metric_titles.inc"
    ;
constexpr std::string_view kEvents =
#include "events.inc"
    ;
constexpr std::string_view kDriverAttributes =
#include "driver_attributes.inc"
    ;

// Lines of "number, tab, text".
class IdList {
 public:
  explicit IdList(std::string_view lines) {
    while (!lines.empty()) {
      const std::string_view line = lines.substr(0, lines.find('\n'));
      uint32_t id = 0;
      std::from_chars(line.data(), line.data() + line.size(), id);
      texts_.emplace_hint(texts_.end(), id, line.substr(line.find('\t') + 1));
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    }
  }

  // Empty if the id is not listed.
  std::string_view operator[](uint32_t id) const {
    const auto found = texts_.find(id);
    return found == texts_.end() ? "" : found->second;
  }

  // The highest id below `limit` whose text starts with this name.
  std::optional<uint32_t> last_id_of(std::string_view name, uint32_t limit) const {
    std::optional<uint32_t> last;
    for (const auto& [id, text] : texts_) {
      if (id < limit && text.substr(0, text.find('\t')) == name) last = id;
    }
    return last;
  }

 private:
  std::map<uint32_t, std::string_view> texts_;
};

std::string or_number(std::string_view name, std::string_view what, uint32_t number) {
  return name.empty() ? fmt::format("{} {}", what, number) : std::string(name);
}

// The entry at `index` of a list that is separated by commas. Empty past its end.
std::string_view entry(std::string_view list, size_t index) {
  for (; index > 0; --index) {
    const size_t comma = list.find(',');
    if (comma == std::string_view::npos) return "";
    list.remove_prefix(comma + 1);
  }
  return list.substr(0, list.find(','));
}

// Each list starts at the value 0.
std::string_view values_of(CuptiEnum which) {
  switch (which) {
    case CuptiEnum::kCacheConfig:
      return "no preference,prefer shared,prefer L1,prefer equal";
    case CuptiEnum::kCopyKind:
      return "Unknown,HtoD,DtoH,HtoA,AtoH,AtoA,AtoD,DtoA,DtoD,HtoH,PtoP";
    case CuptiEnum::kMigrationCause:
      return "unknown,user,coherence,prefetch,eviction,access counters";
    case CuptiEnum::kFaultAccess:
      return "unknown,read,write,atomic,prefetch";
    case CuptiEnum::kRemoteMapCause:
      return "unknown,coherence,thrashing,policy,out of memory,eviction";
    case CuptiEnum::kOpenAccEvent:
      return "unknown,device_init,device_shutdown,runtime_shutdown,enqueue_launch,enqueue_upload,"
             "enqueue_download,wait,implicit_wait,compute_construct,update,enter_data,exit_data,"
             "create,delete,alloc,free";
    case CuptiEnum::kOpenMpEvent:
      return "unknown,parallel,task,thread,idle,wait_barrier,wait_taskwait";
    case CuptiEnum::kPreemption:
      return "unknown,save,restore";
    case CuptiEnum::kStallReason:
      return "invalid,none,instruction fetch,execution dependency,memory dependency,texture,"
             "synchronisation,constant memory dependency,pipe busy,memory throttle,not selected,"
             "other,sleeping";
    case CuptiEnum::kSynchronization:
      return "Unknown sync,Event sync,Stream wait event,Stream sync,Context sync";
  }
  return "";
}

}  // namespace

std::string_view without_api_suffixes(std::string_view name) {
  while (true) {
    const size_t underscore = name.rfind('_');
    if (underscore == std::string_view::npos) return name;
    const std::string_view suffix = name.substr(underscore + 1);
    const bool is_version = suffix.size() > 1 && suffix[0] == 'v' &&
                            suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
    if (!is_version && suffix != "ptsz" && suffix != "ptds") return name;
    name = name.substr(0, underscore);
  }
}

std::string api_call_name(ApiKind kind, uint32_t callback_id) {
  static const IdList runtime(kRuntimeCalls);
  static const IdList driver(kDriverCalls);
  return kind == ApiKind::kRuntime
             ? or_number(without_api_suffixes(runtime[callback_id]), "runtime call", callback_id)
             : or_number(without_api_suffixes(driver[callback_id]), "driver call", callback_id);
}

std::optional<LegacyMetric> find_metric(uint32_t id) {
  static constexpr std::array<std::string_view, 6> kKinds = {
      "double", "uint64", "percent", "throughput", "int64", "utilization_level"};
  static const IdList metrics(kMetrics);
  const std::string_view line = metrics[id];
  if (line.empty()) return std::nullopt;
  const size_t tab = line.find('\t');
  const auto kind = std::ranges::find(kKinds, line.substr(tab + 1)) - kKinds.begin();
  return LegacyMetric{line.substr(0, tab), static_cast<ValueKind>(kind)};
}

std::string metric_name(uint32_t id) {
  return or_number(find_metric(id).value_or(LegacyMetric{}).name, "metric", id);
}

std::string_view metric_title(uint32_t id) {
  static const IdList titles(kMetricTitles);
  return titles[id];
}

std::optional<uint32_t> find_metric_id(std::string_view name) {
  // Ids grow with the architecture, but for a few of Kepler's.
  constexpr uint32_t kPastVolta = 0x200'0000;
  static const IdList metrics(kMetrics);
  const std::optional<uint32_t> latest = metrics.last_id_of(name, kPastVolta);
  return latest ? latest : metrics.last_id_of(name, UINT32_MAX);
}

std::optional<uint32_t> find_event_id(std::string_view name) {
  static const IdList events(kEvents);
  return events.last_id_of(name, UINT32_MAX);
}

std::string event_name(uint32_t id) {
  static const IdList events(kEvents);
  return or_number(events[id], "event", id);
}

std::string device_attribute_name(bool of_driver, uint32_t attribute) {
  static constexpr std::string_view kOfCupti =
      ",max_event_id,max_event_domain_id,global_memory_bandwidth,instruction_per_cycle,"
      "instruction_throughput_single_precision,max_frame_buffers,pcie_link_rate,pcie_link_width,"
      "pcie_gen,device_class,flop_sp_per_cycle,flop_dp_per_cycle,max_l2_units,"
      "max_shared_memory_cache_config_prefer_shared,max_shared_memory_cache_config_prefer_l1,"
      "max_shared_memory_cache_config_prefer_equal,flop_hp_per_cycle,nvlink_present,"
      "gpu_cpu_nvlink_bw,nvswitch_present";
  static const IdList driver(kDriverAttributes);
  return of_driver ? or_number(driver[attribute], "driver attribute", attribute)
                   : or_number(entry(kOfCupti, attribute), "CUPTI attribute", attribute);
}

std::string enum_name(CuptiEnum which, uint32_t value) {
  return or_number(entry(values_of(which), value), "kind", value);
}

std::string overhead_name(uint32_t kind) {
  // All but the first are numbered in the upper half of the word.
  static constexpr std::string_view kUpper =
      "Unknown,CUPTI buffer flush,CUPTI instrumentation,CUPTI resources,Module loading,"
      "Lazy function loading,Command buffer full,CUPTI buffer request,Unified memory set-up";
  if (kind == 1) return "Driver compiler";
  return or_number((kind & 0xffffU) == 0 ? entry(kUpper, kind >> 16) : "", "Overhead kind", kind);
}

MemoryKind memory_kind(int64_t cupti_kind) {
  const bool known = cupti_kind >= 0 && cupti_kind < static_cast<int64_t>(MemoryKind::kNone);
  return known ? static_cast<MemoryKind>(cupti_kind) : MemoryKind::kUnknown;
}

std::string_view name_of(MemoryKind kind) {
  static constexpr std::array<std::string_view, 9> kNames = {
      "unknown", "pageable",      "pinned",         "device", "array",
      "managed", "device static", "managed static", ""};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(OpKind kind) {
  static constexpr std::array<std::string_view, 4> kNames = {"kernel", "memcpy", "memset", "graph"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(ApiKind kind) { return kind == ApiKind::kRuntime ? "runtime" : "driver"; }

std::string_view name_of(RangeKind kind) {
  static constexpr std::array<std::string_view, 10> kNames = {
      "range",     "mark",  "openacc",  "openmp", "network",
      "inference", "layer", "operator", "python", "os"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(CounterClass counter_class) {
  static constexpr std::array<std::string_view, 3> kNames = {"delta", "absolute", "unknown"};
  return kNames[static_cast<size_t>(counter_class)];
}

std::string_view name_of(Interpolation interpolation) {
  static constexpr std::array<std::string_view, 3> kNames = {"linear", "step", "unknown"};
  return kNames[static_cast<size_t>(interpolation)];
}

std::string_view name_of(Sampling sampling) {
  static constexpr std::array<std::string_view, 3> kNames = {"periodic", "before-job", "after-job"};
  return kNames[static_cast<size_t>(sampling)];
}

}  // namespace kernlane
