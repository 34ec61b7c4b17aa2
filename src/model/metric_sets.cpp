#include "model/metric_sets.h"

#include <array>

namespace kernlane::metric {
namespace {

constexpr std::array kRoofline = {kDurationNanos,
                                  kSmCycles,
                                  kSmCyclesPerSecond,
                                  kDramBytes,
                                  kDramPeakBytesPerCycle,
                                  kDramCyclesPerSecond,
                                  kFp32.add,
                                  kFp32.mul,
                                  kFp32.fma,
                                  kFp32.peak_fma_per_cycle,
                                  kFp64.add,
                                  kFp64.mul,
                                  kFp64.fma,
                                  kFp64.peak_fma_per_cycle,
                                  kFp16.add,
                                  kFp16.mul,
                                  kFp16.fma,
                                  kFp16.peak_fma_per_cycle,
                                  kTensorPercent,
                                  kSmPercent,
                                  kMemoryPercent};

constexpr auto kMemory = std::to_array<RawName>({
    kDurationNanos,
    kDramBytes,
    kDramBytesRead,
    kDramBytesWritten,
    kDramPeakBytesPerCycle,
    kDramCyclesPerSecond,
    kDramPercent,
    kMemoryPercent,
    "lts__t_bytes.sum",
    "lts__t_sector_hit_rate.pct",
    "l1tex__t_bytes.sum",
    "l1tex__t_sector_hit_rate.pct",
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
});

constexpr auto kOccupancy = std::to_array<RawName>({
    kDurationNanos,
    kOccupancyPercent,
    "sm__warps_active.avg.per_cycle_active",
    "smsp__warps_eligible.avg.per_cycle_active",
    "smsp__issue_active.avg.pct_of_peak_sustained_active",
    "sm__cycles_active.avg.pct_of_peak_sustained_elapsed",
});

constexpr auto kSets = std::to_array<NamedSet>({
    {"roofline", "Arithmetic and DRAM traffic, beside their peaks", kRoofline},
    {"memory", "Traffic and hits in DRAM, L2, L1 and shared memory", kMemory},
    {"occupancy", "Warps that were resident, ready and issued", kOccupancy},
});

}  // namespace

std::span<const NamedSet> named_sets() { return kSets; }

}  // namespace kernlane::metric
