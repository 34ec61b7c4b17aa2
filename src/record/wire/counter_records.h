#pragma once

// The ring records of hardware counters and samplers. Text follows the struct, without a
// terminator.

#include <cstdint>

namespace kernlane::wire {

// Then the chip and the metrics that it collects, separated by commas.
struct CounterSetup {
  uint32_t device;
  uint32_t passes;
};

// Then a double for each metric of the device's CounterSetup, or none if nothing was collected.
// Then the name of the kernel or range.
struct CounterValues {
  int64_t start;  // Of a range or a sample.
  int64_t end;
  uint32_t correlation;  // Of a launch.
  uint32_t device;
  uint64_t count;
};

// Then its bytes. The parts of one image or cubin come in order.
struct Part {
  uint64_t id;
  uint64_t offset;
  uint64_t whole_bytes;
  uint64_t device;
};

// Then the name of a stall reason or of a SASS metric.
struct InstructionKey {
  uint64_t key;
  uint64_t device;
};

// Then its mangled name. It holds for the Instructions that follow.
struct GpuFunction {
  uint64_t cubin_crc;  // SASS metrics give only its lower half.
  uint64_t index;
  uint32_t correlation;
  uint32_t device;
};

// Then its InstructionValues.
struct Instruction {
  uint64_t offset;
};
struct InstructionValue {
  uint64_t key;
  uint64_t value;
};

struct SampleTotals {
  uint64_t total;
  uint64_t dropped;
  uint64_t non_user;
  uint64_t period_cycles;
  uint32_t correlation;
  uint32_t device;
};

}  // namespace kernlane::wire
