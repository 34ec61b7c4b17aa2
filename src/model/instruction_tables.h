#pragma once

// What PC sampling and SASS metrics say of single instructions, which today's CUPTI names by
// cubin, function and offset. docs/klt-format.md gives the meanings.

#include "model/schema.h"

// clang-format off
#define KERNLANE_IN_CUBIN(C) C(U64, cubinCrc) C(String, function) C(U64, pcOffset)
#define KERNLANE_OF_LAUNCH(C) C(U32, correlationId) C(U32, deviceId) C(U32, functionIndex)
#define KERNLANE_INSTRUCTION_SAMPLES(C) \
  KERNLANE_OF_LAUNCH(C) KERNLANE_IN_CUBIN(C) C(String, reason) C(U64, samples) C(U64, notIssued)
#define KERNLANE_SAMPLE_TOTALS(C) \
  C(U32, correlationId) C(U32, deviceId) C(U64, totalSamples) C(U64, droppedSamples) \
  C(U64, nonUserSamples) C(U64, periodInCycles)
#define KERNLANE_INSTRUCTION_COUNT(C) \
  KERNLANE_OF_LAUNCH(C) KERNLANE_IN_CUBIN(C) C(String, metric) C(U64, value)
#define KERNLANE_INSTRUCTION_LINE(C) KERNLANE_IN_CUBIN(C) C(String, file) C(U32, line)
#define KERNLANE_CUBIN(C) C(U64, cubinCrc) C(U32, part) C(Blob, data)

#define KERNLANE_INSTRUCTION_TABLES(T) \
  T(Samples, "InstructionSamples", "correlationId", 0, KERNLANE_INSTRUCTION_SAMPLES) \
  T(Totals, "SampleTotals", "correlationId", 0, KERNLANE_SAMPLE_TOTALS) \
  T(Count, "InstructionCount", "correlationId", 0, KERNLANE_INSTRUCTION_COUNT) \
  T(Line, "InstructionLine", "", 0, KERNLANE_INSTRUCTION_LINE) \
  T(Cubin, "Cubin", "", 0, KERNLANE_CUBIN)
// clang-format on

namespace kernlane::instruction {

KERNLANE_INSTRUCTION_TABLES(KERNLANE_ROW_STRUCT)

}  // namespace kernlane::instruction
