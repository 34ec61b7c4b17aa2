#pragma once

// Decides when hardware counters and samplers run, from what the program does. Unless
// start_measuring() has succeeded, none of these calls CUPTI.

#include <cstdint>
#include <string_view>

#include "record/inject/cupti/library.h"

namespace kernlane::inject::counters {

// Returns whether the user asked for counters and this CUPTI has them.
bool start_measuring();
// At exit, while the driver still runs.
void finish_measuring();
// After a fatal error of CUPTI, and in a forked child.
void abandon_measuring();

// What a call of the driver's means for a measurement.
enum class Call : uint8_t { kOther, kKernel, kGraph, kBeginCapture, kEndCapture };
Call kind_of_call(std::string_view name);
// At both its entry and its exit.
void on_call(Call kind, const cupti::ApiCallData& call);

bool needs_cubins();
void on_module_loaded(std::string_view cubin);
void on_context_created(void* context);
void on_context_ending(void* context);
// Ten times a second, on the library's own thread.
void on_tick();

// An NVTX range with the name of --per-range.
void enter_measured_range(int64_t time);
void leave_measured_range(int64_t time);

}  // namespace kernlane::inject::counters
