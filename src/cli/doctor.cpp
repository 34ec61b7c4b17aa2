#include "record/launcher/doctor.h"

#include "cli/console.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int run_doctor(const Options& options) {
  print_table(record::examine_machine(), options);
  return 0;
}

}  // namespace

Command declare_doctor(CommandFlags& flags, Options& options) {
  add_printing(flags, options);
  return [&options] { return run_doctor(options); };
}

}  // namespace kernlane::cli
