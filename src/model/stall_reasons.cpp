#include "model/stall_reasons.h"

#include <algorithm>
#include <array>

namespace kernlane {
namespace {

struct Reason {
  std::string_view name;
  std::string_view meaning;
  uint32_t number = 0;  // In nvprof's profiles.
};

constexpr auto kReasons = std::to_array<Reason>({
    {"none", "not stalled: the warp issued an instruction", 1},
    {"inst_fetch", "the next instruction was not fetched yet", 2},
    {"exec_dependency", "waiting for the result of arithmetic", 3},
    {"memory_dependency", "waiting for a memory access", 4},
    {"texture", "the texture unit was full", 5},
    {"sync", "waiting at __syncthreads() or a memory barrier", 6},
    {"constant_memory_dependency", "waiting for constant memory", 7},
    {"pipe_busy", "the arithmetic unit was busy", 8},
    {"memory_throttle", "too many memory accesses were pending", 9},
    {"not_selected", "ready, but the scheduler chose another warp", 10},
    {"other", "other reasons", 11},
    {"sleeping", "all its threads were asleep or had yielded", 12},
    {"barrier", "waiting for the block's other warps at a barrier"},
    {"branch_resolving", "waiting for the target of a branch"},
    {"dispatch_stall", "the dispatcher held the instruction back"},
    {"drain", "waiting for its stores to finish before it exits"},
    {"gmma", "waiting for a warp group's matrix product"},
    {"imc_miss", "waiting after a miss in the constant cache"},
    {"lg_throttle", "the queue of local and global accesses was full"},
    {"long_scoreboard", "waiting for global, local or texture memory"},
    {"math_pipe_throttle", "the arithmetic unit was busy"},
    {"membar", "waiting at a memory barrier"},
    {"mio_throttle", "the queue of shared accesses and special functions was full"},
    {"misc", "other reasons"},
    {"no_instructions", "the next instruction was not fetched yet"},
    {"selected", "not stalled: the warp issued an instruction"},
    {"short_scoreboard", "waiting for shared memory or a special function"},
    {"tex_throttle", "the texture unit's queue was full"},
    {"wait", "waiting out the fixed latency of an instruction"},
    {"warpgroup_arrive", "waiting for the other warps of its group"},
});

}  // namespace

std::string_view stall_name(std::string_view counter) {
  return counter.substr(counter.starts_with(kStallPrefix) ? kStallPrefix.size() : 0);
}

std::string numbered_stall_name(uint32_t number) {
  const auto* found = std::ranges::find(kReasons, number, &Reason::number);
  return number == 0 || found == kReasons.end() ? "reason_" + std::to_string(number)
                                                : std::string(found->name);
}

std::string_view stall_meaning(std::string_view name) {
  const auto* found = std::ranges::find(kReasons, name, &Reason::name);
  return found == kReasons.end() ? "" : found->meaning;
}

}  // namespace kernlane
