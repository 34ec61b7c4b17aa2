#pragma once

#include <optional>

#include "nvprof/measurements.h"
#include "nvprof/page.h"
#include "nvprof/profile.h"

namespace kernlane::nvprof {

// What nvprof says before its result, and the losses that only kernlane knows of.
void print_warnings(const View& view, Page& page);
// "Profiling result:" and what the flags ask for.
void print_result(const View& view, Page& page);

// The parts of a result. Those that take a device are for all devices without one.
void print_summaries(const View& view, Page& page);
void print_timeline(const View& view, const Measurements& measurements, Page& page);
void print_metric_summary(const View& view, const Measurements& measurements, Page& page);
void print_instant_summary(const View& view, const Measurements& measurements, Page& page);
void print_metric_trace(const View& view, const Measurements& measurements, Page& page);
void print_pc_samples(const View& view, Page& page);
void print_ranges(const View& view, Page& page);
void print_unified_memory(const View& view, std::optional<DeviceId> only, Page& page);
void print_system(const View& view, std::optional<DeviceId> only, Page& page);

inline constexpr std::string_view kNothingMeasured = "No events/metrics were profiled.";
// That of a name which has columns after it.
inline constexpr size_t kCutNameWidth = 20;

// Device, Context and Stream.
std::vector<Heading> place_headings(const View& view);
std::vector<const TableSchema*> pc_sample_tables();
int64_t count_loss(const Trace& trace, const LossKind& kind);

}  // namespace kernlane::nvprof
