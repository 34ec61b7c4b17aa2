#include "formats/convert.h"

#include "cli/console.h"

namespace kernlane::cli {

int run_convert(const Options& options) {
  check_target(options.output);
  Inputs inputs(options.traces, warn);
  convert(inputs, {options.output, options.question.filter.window, options.question.mangled, warn},
          *open_output(options, inputs));
  return 0;
}

}  // namespace kernlane::cli
