#pragma once

// The named sets of `record --metrics`. Their members are stored under these names, which are
// CUPTI's own. The chips of Jetson boards have no DRAM counters, so any value may be missing.

#include <span>
#include <string_view>

namespace kernlane::metric {

using RawName = std::string_view;

inline constexpr RawName kDurationNanos = "gpu__time_duration.sum";
inline constexpr RawName kSmCycles = "sm__cycles_elapsed.avg";
inline constexpr RawName kSmCyclesPerSecond = "sm__cycles_elapsed.avg.per_second";

// Peak bandwidth is the product of the last two.
inline constexpr RawName kDramBytes = "dram__bytes.sum";
inline constexpr RawName kDramBytesRead = "dram__bytes_read.sum";
inline constexpr RawName kDramBytesWritten = "dram__bytes_write.sum";
inline constexpr RawName kDramPeakBytesPerCycle = "dram__bytes.sum.peak_sustained";
inline constexpr RawName kDramCyclesPerSecond = "dram__cycles_elapsed.avg.per_second";

// Instructions, counted for each thread. An FMA is two operations.
struct Arithmetic {
  RawName add;
  RawName mul;
  RawName fma;
  RawName peak_fma_per_cycle;  // Of the whole GPU, in cycles of kSmCyclesPerSecond.
};
inline constexpr Arithmetic kFp32 = {
    "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum",
    "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained"};
inline constexpr Arithmetic kFp64 = {
    "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum",
    "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained"};
// Each of these instructions works on a pair of halves.
inline constexpr Arithmetic kFp16 = {
    "smsp__sass_thread_inst_executed_op_hadd_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_hmul_pred_on.sum",
    "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum",
    "sm__sass_thread_inst_executed_op_hfma_pred_on.sum.peak_sustained"};

// Percentages of the peak, over the kernel's whole duration.
inline constexpr RawName kTensorPercent =
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr RawName kSmPercent = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
// That of the busiest part of the memory system, caches included.
inline constexpr RawName kMemoryPercent =
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
inline constexpr RawName kDramPercent = "dram__throughput.avg.pct_of_peak_sustained_elapsed";

inline constexpr RawName kOccupancyPercent = "sm__warps_active.avg.pct_of_peak_sustained_active";

struct NamedSet {
  std::string_view name;
  std::string_view purpose;
  std::span<const RawName> members;
};
// roofline, memory and occupancy.
std::span<const NamedSet> named_sets();

}  // namespace kernlane::metric
