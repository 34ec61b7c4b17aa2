#include <fmt/core.h>

#include <bit>
#include <csignal>
#include <sstream>

#include "base/parse.h"
#include "cli/console.h"
#include "cli/outcome.h"
#include "cli/shared_flags.h"
#include "record/launcher/program.h"
#include "record/wire/settings.h"

namespace kernlane::cli {
namespace {

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> words;
  std::istringstream text(list);
  for (std::string word; std::getline(text, word, ',');) words.push_back(word);
  if (words.empty()) words.emplace_back();
  return words;
}

uint32_t parse_period_exponent(const std::string& text) {
  const uint32_t cycles = parse_number("--pc-period", text);
  if (cycles < 32 || !std::has_single_bit(cycles))
    throw UsageError(fmt::format("--pc-period takes a power of two from 32, not '{}'", text));
  return static_cast<uint32_t>(std::countr_zero(cycles));
}

void add_gpu_counters(CommandFlags& flags, record::CounterRequest& counters) {
  flags.list("--metrics", "LIST",
             "Hardware metrics of each kernel, by today's names, nvprof's, or the sets roofline, "
             "memory and occupancy",
             [&](const std::string& name) { counters.metrics.push_back(name); });
  flags.list("--events", "LIST", "The same, by the names of nvprof's events",
             [&](const std::string& name) { counters.events.push_back(name); });
  flags.option("--per-range", "NAME", "Measure each NVTX range of this name, not each kernel",
               [&](const std::string& name) { counters.range = name; });
  flags.flag("--pc-sampling", counters.samples_pc, "Sample where in the code warps stall, and why");
  flags.option(
      "--pc-period", "CYCLES", "How often, as a power of two (default: CUPTI's choice)",
      [&](const std::string& text) { counters.pc_period_exponent = parse_period_exponent(text); });
  flags.flag("--sass-metrics", counters.counts_instructions,
             "Count each instruction's executions, branches and memory accesses");
  flags.flag("--sample-counters", counters.samples_counters,
             "Sample the GPU's counters over time; --metrics chooses them");
  flags.option("--sample-interval", "TIME", "How often (default: 100us)",
               [&](const std::string& text) {
                 counters.sample_interval = parse_time("--sample-interval", text);
               });
  flags.option("--kernels", "REGEX", "Measure only kernels whose name has a match",
               [&](const std::string& pattern) { counters.kernels = pattern; });
  flags.option(
      "--launch-skip", "N", "Pass over the first N of those launches, or ranges",
      [&](const std::string& text) { counters.launch_skip = parse_number("--launch-skip", text); });
  flags.option("--launch-count", "N", "Measure at most N of them in each process",
               [&](const std::string& text) {
                 counters.launch_count = parse_number("--launch-count", text, 1);
               });
}

int run_record(const Options& options) {
  if (options.recording.command.empty())
    throw UsageError("give the program to run: kernlane record -- ./app");
  int status = 0;
  try {
    const record::Outcome outcome =
        record::run_session(options.recording, [](const std::string& text) { say(text); });
    status = outcome.exit_status;
    // The program has run, so nothing that follows may replace its status.
    try {
      report_outcome(outcome, options.summary);
    } catch (const std::exception& error) {
      say(error.what());
    } catch (const PipeClosed&) {
      return status;
    }
    // A shell stops its loop or script only if the command died of the signal.
    if (outcome.was_interrupted && std::signal(SIGINT, SIG_DFL) != SIG_ERR) std::raise(SIGINT);
  } catch (const record::CannotRun& error) {
    say(error.what());
    status = error.status;
  }
  return status;
}

}  // namespace

Command declare_record(CommandFlags& flags, Options& options) {
  record::Request& request = options.recording;
  const auto add_feature = [&](const char* name, wire::Feature feature, const char* help) {
    flags.flag(name, [&request, feature] { request.features |= feature; }, help);
  };
  add_output(flags, request.output, request.force,
             "The trace; %p, %h and %q{VAR} are expanded (default: kernlane-N.klt)");
  flags.repeated("--trace", "LIST",
                 fmt::format("What to record; +NAME and -NAME change the default. On: {}. Off: {}",
                             record::feature_names(true), record::feature_names(false)),
                 [&](const std::string& list) {
                   request.features =
                       record::change_features(request.features, split_at_commas(list));
                 });
  flags.option("--delay", "TIME", "Start recording this long after the program does",
               [&](const std::string& text) { request.delay = parse_time("--delay", text); });
  flags.option("--duration", "TIME", "Stop recording after this long; the program runs on",
               [&](const std::string& text) { request.duration = parse_time("--duration", text); });
  add_feature("--capture-profiler", wire::kOnProfilerStart,
              "Record only between cudaProfilerStart and cudaProfilerStop");
  flags.option("--capture-range", "NAME", "Record only while an NVTX range of this name is open",
               [&](const std::string& name) { request.capture_range = name; });
  add_feature("--backtrace", wire::kBacktraces,
              "Keep the call stack of launches and synchronisations");
  flags.option("--cupti", "FILE", "The libcupti.so to use if the program has not loaded one",
               [&](const std::string& path) { request.cupti = path; });
  add_feature("--drop-when-full", wire::kNeverWait,
              "Drop records, and never wait, when they come too fast");
  flags.flag(
      "--no-wait", [&] { request.waits_for_children = false; },
      "Stop when the program ends, even if its workers have not");
  add_gpu_counters(flags, request.counters);
  flags.flag("--armnn", request.armnn.is_asked_for,
             "Serve Arm NN even if the program does not link it, as for a script");
  add_counter_choice(flags, request.armnn);
  add_summary_choice(flags, options);
  flags.option("--save-raw", "FILE",
               "Also save the records as the program sent them, for bug reports",
               [&](const std::string& path) { request.raw_output = path; });
  flags.footer("Give the program after --, as in: kernlane record -o run.klt -- ./app --size 4");
  flags.take_program(request.command);
  return [&options] { return run_record(options); };
}

}  // namespace kernlane::cli
