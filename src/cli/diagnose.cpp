#include <memory>

#include "analysis/diagnose/diagnosis.h"
#include "cli/analysis_run.h"
#include "cli/console.h"
#include "cli/shared_flags.h"

namespace kernlane::cli {
namespace {

int run_diagnose(const Options& options, std::span<const Speedup> speedups) {
  require_traces(options);
  const AnalysisRun run(options, diagnosis_needs(), Clocks::kAligned);
  if (!speedups.empty()) {
    run.warn_of_losses();
    run.print(what_if(run.scope(), speedups));
  } else if (const Diagnosis diagnosis = diagnose(run.scope()); is_for_people(run.format())) {
    run.print(diagnosis_document(run.scope(), diagnosis));
  } else {
    run.print(diagnosis_table(run.scope(), diagnosis));
  }
  return 0;
}

}  // namespace

Command declare_diagnose(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  add_printing(flags, options);
  add_whole_run_filters(flags, options.question);
  add_step(flags, options.question);
  const auto speedups = std::make_shared<std::vector<Speedup>>();
  flags.repeated("--what-if", "REGEX=2x",
                 "Predict the span if the matching kernels ran this much faster",
                 [speedups](const std::string& text) { speedups->push_back(parse_speedup(text)); });
  return [&options, speedups] { return run_diagnose(options, *speedups); };
}

}  // namespace kernlane::cli
