#include "cli/crew.h"

#include "cli/packing.h"
#include "model/build_trace.h"

namespace kernlane::cli {

FileResult work_on_file(Inputs& inputs, size_t file, const Order& order) {
  FileResult result;
  result.verdict = inputs.try_file(file, [&](const RecordSupply& supply) {
    const std::unique_ptr<PackedEvents> packed = allow_packing(order.topic, order.question);
    Trace trace = build_trace(supply, needs_of(order), packed.get());
    result.part = boil_down(trace, packed.get(), order);
  });
  return result;
}

}  // namespace kernlane::cli
