#include "record/launcher/doctor.h"

#include "cli/console.h"

namespace kernlane::cli {

int run_doctor(const Options& options) {
  print_table(record::examine_machine(), options);
  return 0;
}

}  // namespace kernlane::cli
