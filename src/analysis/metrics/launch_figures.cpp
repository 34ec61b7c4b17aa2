#include "analysis/metrics/launch_figures.h"

#include <algorithm>
#include <initializer_list>

#include "model/metric_sets.h"

namespace kernlane {
namespace {

constexpr std::string_view kActiveSms = "sm_efficiency";
constexpr std::string_view kActiveSmsOfKepler = "sm_efficiency_instance";

struct PrecisionNames {
  metric::Arithmetic today;
  double results_per_instruction;
  std::string_view total, add, mul, fma, efficiency;  // nvprof's.
};

constexpr std::array<PrecisionNames, kPrecisions.size()> kArithmetic = {
    {{metric::kFp32, 1, "flop_count_sp", "flop_count_sp_add", "flop_count_sp_mul",
      "flop_count_sp_fma", "flop_sp_efficiency"},
     {metric::kFp64, 1, "flop_count_dp", "flop_count_dp_add", "flop_count_dp_mul",
      "flop_count_dp_fma", "flop_dp_efficiency"},
     {metric::kFp16, 2, "flop_count_hp", "flop_count_hp_add", "flop_count_hp_mul",
      "flop_count_hp_fma", "flop_hp_efficiency"}}};

struct Gauge {
  std::string_view metric;
  std::string_view unit;
};

// nvprof's utilisation levels.
constexpr auto kComputeLevels =
    std::to_array<Gauge>({{"single_precision_fu_utilization", "fp32"},
                          {"double_precision_fu_utilization", "fp64"},
                          {"half_precision_fu_utilization", "fp16"},
                          {"tensor_precision_fu_utilization", "tensor cores"},
                          {"tensor_int_fu_utilization", "tensor cores"},
                          {"alu_fu_utilization", "arithmetic"},
                          {"special_fu_utilization", "special functions"},
                          {"cf_fu_utilization", "control flow"}});
constexpr auto kMemoryLevels =
    std::to_array<Gauge>({{"l2_utilization", "L2"},
                          {"tex_utilization", "L1 and texture"},
                          {"l1_shared_utilization", "L1 and shared"},
                          {"shared_utilization", "shared memory"},
                          {"sysmem_utilization", "system memory"},
                          {"sysmem_read_utilization", "system memory"},
                          {"sysmem_write_utilization", "system memory"}});

Figure first_of(std::initializer_list<Figure> figures) {
  const auto* found = std::ranges::find_if(figures, &Figure::has_value);
  return found != figures.end() ? *found : std::nullopt;
}

// A level stands for a tenth of the scale, and is taken as its middle.
Figure percent_of_level(Figure level) {
  return level ? Figure(std::clamp((*level * 10) - 5, 0.0, 100.0)) : std::nullopt;
}

void consider(Load& load, Figure percent, std::string_view unit) {
  if (percent <= load.percent) return;
  load.percent = percent;
  load.unit = unit;
}

Figure dram_bytes(const LaunchMetrics& m, Figure seconds) {
  constexpr double kTransactionBytes = 32;
  return first_of(
      {m[metric::kDramBytes], plus(m[metric::kDramBytesRead], m[metric::kDramBytesWritten]),
       plus(m["dram_read_bytes"], m["dram_write_bytes"]),
       times(plus(m["dram_read_transactions"], m["dram_write_transactions"]), kTransactionBytes),
       times(plus(m["dram_read_throughput"], m["dram_write_throughput"]), seconds),
       times(m["dram__bytes.sum.per_second"], seconds)});
}

Figure flops(const LaunchMetrics& m, const PrecisionNames& names) {
  const auto operations = [&](std::string_view add, std::string_view mul, std::string_view fma) {
    return plus(plus(m[add], m[mul]), times(m[fma], 2));
  };
  return first_of({times(operations(names.today.add, names.today.mul, names.today.fma),
                         names.results_per_instruction),
                   m[names.total], operations(names.add, names.mul, names.fma)});
}

void add_arithmetic(LaunchFigures& figures, const LaunchMetrics& m, const Peaks& described) {
  for (size_t precision = 0; precision < kPrecisions.size(); ++precision) {
    const PrecisionNames& names = kArithmetic[precision];
    figures.flops[precision] = flops(m, names);
    const Figure rate = over(figures.flops[precision], figures.seconds);
    const Figure peak = first_of(
        {times(times(m[names.today.peak_fma_per_cycle], m[metric::kSmCyclesPerSecond]),
               2 * names.results_per_instruction),
         over(times(rate, 100), m[names.efficiency]), described.flops_per_second[precision]});
    figures.peaks.flops_per_second[precision] = peak;
    consider(figures.compute, first_of({over(times(rate, 100), peak), m[names.efficiency]}),
             kPrecisions[precision]);
  }
}

void add_compute_load(Load& load, const LaunchMetrics& m) {
  // nvprof counts only the cycles in which an SM had work, and one busy SM is not a busy GPU.
  const Figure active_percent =
      first_of({m[kActiveSms], m[kActiveSmsOfKepler],
                m["sm__cycles_active.avg.pct_of_peak_sustained_elapsed"]});
  const double active = std::min(active_percent.value_or(100), 100.0) / 100;
  for (const Gauge& gauge : kComputeLevels)
    consider(load, times(percent_of_level(m[gauge.metric]), active), gauge.unit);
  const Figure issue = first_of(
      {m["issue_slot_utilization"], m["smsp__issue_active.avg.pct_of_peak_sustained_active"]});
  consider(load, times(issue, active), "instruction issue");
  consider(load, m[metric::kTensorPercent], "tensor cores");
  consider(load, m[metric::kSmPercent], "SM");
  load.is_whole = issue || m[metric::kSmPercent];
}

Load memory_load(const LaunchFigures& figures, const LaunchMetrics& m) {
  Load load;
  const Figure rate = over(figures.dram_bytes, figures.seconds);
  const Figure dram =
      first_of({m[metric::kDramPercent], over(times(rate, 100), figures.peaks.bytes_per_second),
                percent_of_level(m["dram_utilization"])});
  consider(load, dram, "DRAM");
  for (const Gauge& gauge : kMemoryLevels)
    consider(load, percent_of_level(m[gauge.metric]), gauge.unit);
  const Figure l2 = m["lts__throughput.avg.pct_of_peak_sustained_elapsed"];
  consider(load, l2, "L2");
  consider(load, m["l1tex__throughput.avg.pct_of_peak_sustained_elapsed"], "L1");
  // CUPTI's figure for all of memory is that of its busiest part, which may be named above.
  constexpr double kSlack = 2;
  const Figure all = m[metric::kMemoryPercent];
  const std::string_view unnamed = dram ? "caches" : "memory";
  consider(load, all, all <= plus(load.percent, kSlack) ? load.unit : unnamed);
  load.is_whole = all || (dram && (l2 || m["l2_utilization"]));
  return load;
}

}  // namespace

void LaunchMetrics::add(std::string_view name, double value) {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  if (found == entries_.end()) return entries_.push_back({name, value, 1});
  found->sum += value;
  ++found->count;
}

Figure LaunchMetrics::operator[](std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found != entries_.end() ? Figure(found->sum / found->count) : std::nullopt;
}

bool is_mean_of_instances(std::string_view name) {
  return name == kActiveSms || name == kActiveSmsOfKepler;
}

LaunchFigures figures_of(const LaunchMetrics& metrics, Figure seconds, const Peaks& described) {
  LaunchFigures figures;
  figures.seconds =
      first_of({over(metrics[metric::kDurationNanos], 1e9),
                over(metrics[metric::kSmCycles], metrics[metric::kSmCyclesPerSecond]), seconds});
  figures.dram_bytes = dram_bytes(metrics, figures.seconds);
  figures.peaks.bytes_per_second = first_of(
      {times(metrics[metric::kDramPeakBytesPerCycle], metrics[metric::kDramCyclesPerSecond]),
       described.bytes_per_second});
  figures.occupancy_percent =
      first_of({metrics[metric::kOccupancyPercent], times(metrics["achieved_occupancy"], 100)});
  add_arithmetic(figures, metrics, described);
  add_compute_load(figures.compute, metrics);
  figures.memory = memory_load(figures, metrics);
  return figures;
}

}  // namespace kernlane
