#include "cli/crew.h"

#include "model/build_trace.h"

namespace kernlane::cli {

FileResult work_on_file(Inputs& inputs, size_t file, const Order& order) {
  FileResult result;
  result.verdict = inputs.try_file(file, [&](const RecordSupply& supply) {
    Trace trace = build_trace(supply, needs_of(order));
    result.part = boil_down(trace, order);
  });
  return result;
}

}  // namespace kernlane::cli
