#include "formats/convert.h"

#include "cli/console.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int run_convert(const Options& options) {
  require_traces(options);
  check_target(options.output);
  Inputs inputs(options.traces, warn);
  convert(inputs, {options.output, options.question.filter.window, options.question.mangled, warn},
          *open_output(options, inputs));
  return 0;
}

}  // namespace

Command declare_convert(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_output(flags, options.output, options.force,
             "The file to write: .klt, .nvvp, .pftrace, .json, .json.gz or .dat");
  add_window(flags, options.question.filter.window);
  flags.flag("--mangled", options.question.mangled,
             "Keep kernel names as the file has them, which a .klt always does");
  return [&options] { return run_convert(options); };
}

}  // namespace kernlane::cli
