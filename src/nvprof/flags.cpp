#include "nvprof/flags.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/parse.h"

namespace kernlane::nvprof {
namespace {

// Unsupported flags are told apart from mistyped ones.
constexpr std::string_view kUnsupported =
    " -a --aggregate-mode --analysis-metrics --annotate-mpi --concurrent-kernels"
    " --context-name --continuous-sampling-interval --cpu-profiling --cpu-profiling-explain-ccff"
    " --cpu-profiling-frequency --cpu-profiling-max-depth --cpu-profiling-mode"
    " --cpu-profiling-percentage-threshold --cpu-profiling-scope --cpu-profiling-show-ccff"
    " --cpu-profiling-show-library --cpu-profiling-thread-mode --cpu-profiling-unwind-stack"
    " --cpu-thread-tracing --device-buffer-size --device-cdp-buffer-size"
    " --event-collection-mode --kernel-latency-timestamps --openacc-profiling"
    " --openacc-summary-mode --openmp-profiling --pc-sampling-period"
    " --print-dependency-analysis-trace --print-nvlink-topology --print-openacc-constructs"
    " --print-openacc-trace --print-openmp-summary --print-pci-topology --process-name"
    " --profile-all-processes --profiling-semaphore-pool-size"
    " --replay-mode --skip-kernel-replay-save-restore --source-level-analysis --stream-name"
    " --trace --track-memory-allocations ";

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == separator) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

void take_devices(Flags& flags, const std::string& text) {
  flags.devices.clear();
  if (text == "all") return;
  for (const std::string& part : split(text, ','))
    flags.devices.push_back(parse_number("--devices", part, 0));
}

void take_kernels(Flags& flags, const std::string& text) {
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() == 1) parts = {"", "", text, ""};
  if (parts.size() != 4) {
    throw UsageError(
        fmt::format("--kernels takes NAME or CONTEXT:STREAM:NAME:INVOCATION, not '{}'", text));
  }
  for (const std::string& part : parts) {
    if (const RE2 pattern(part, RE2::Quiet); !pattern.ok())
      throw UsageError(fmt::format("--kernels has a bad pattern: {}", pattern.error()));
  }
  flags.kernels = {parts[0], parts[1], parts[2], parts[3]};
}

template <std::vector<std::string> Flags::* kMember>
void take_names(Flags& flags, const std::string& text) {
  for (std::string& name : split(text, ',')) {
    if (name.empty()) throw UsageError(fmt::format("the list '{}' has an empty name", text));
    (flags.*kMember).push_back(std::move(name));
  }
}

void take_unit(Flags& flags, const std::string& text) {
  flags.style.has_column_units = text != "auto";
  flags.style.time_unit = find_time_unit(text);
}

void take_calls(Flags& flags, const std::string& text) {
  flags.runtime_calls = text == "all" || text == "runtime";
  flags.driver_calls = text == "all" || text == "driver";
}

template <bool Flags::* kMember>
void turn(Flags& flags, const std::string& text) {
  flags.*kMember = text != "off";
}

template <std::string Flags::* kMember>
void keep(Flags& flags, const std::string& text) {
  flags.*kMember = text;
}

struct Flag {
  std::string_view letter;
  std::string_view name;
  std::string_view value;  // Empty if it takes none. Choices have | between them.
  std::string_view help;
  void (*take)(Flags&, const std::string&);
  bool needs_program = false;
};

constexpr auto kFlags = std::to_array<Flag>({
    {"-i", "--import-profile", "FILE", "Print a trace, of any format that kernlane opens",
     keep<&Flags::import_path>},
    {"-o", "--export-profile", "FILE", "Write an nvprof profile; %p, %h and %q{VAR} are expanded",
     keep<&Flags::export_pattern>, true},
    {"-f", "--force-overwrite", "", "Replace that file if it exists", turn<&Flags::force>},
    {"", "--log-file", "FILE", "Print to FILE, expanded likewise, or to %1 or %2 (the default)",
     keep<&Flags::log_pattern>},
    {"", "--quiet", "", "Print only errors", turn<&Flags::quiet>},
    {"", "--csv", "", "Print tables as CSV",
     [](Flags& flags, const std::string& /*none*/) { flags.style.csv = true; }},
    {"-u", "--normalized-time-unit", "s|ms|us|ns|col|auto",
     "One unit for all times, for each column, or for each value (the default)", take_unit},
    {"", "--demangling", "on|off", "Demangle kernel names (default: on)", turn<&Flags::demangles>},
    {"-s", "--print-summary", "", "The whole summary (the default, unless -o is given)",
     turn<&Flags::summary>},
    {"", "--print-summary-per-gpu", "", "A summary for each GPU", turn<&Flags::summary_per_gpu>},
    {"", "--print-gpu-summary", "", "Totals of kernels, copies and sets",
     turn<&Flags::gpu_summary>},
    {"", "--print-api-summary", "", "Totals of API calls", turn<&Flags::api_summary>},
    {"", "--print-openacc-summary", "", "Totals of OpenACC's events",
     turn<&Flags::openacc_summary>},
    {"", "--print-gpu-trace", "", "Each kernel, copy and set", turn<&Flags::gpu_trace>},
    {"", "--print-api-trace", "", "Each API call and NVTX marker", turn<&Flags::api_trace>},
    {"", "--dependency-analysis", "", "What the critical path consists of",
     turn<&Flags::dependency_analysis>},
    {"", "--devices", "LIST", "Print only the work of these GPUs, or of all", take_devices},
    {"", "--kernels", "PATH", "Print only these kernels: NAME or CONTEXT:STREAM:NAME:INVOCATION",
     take_kernels},
    {"", "--query-metrics", "", "List nvprof's metrics that today's GPUs have",
     turn<&Flags::queries_metrics>},
    {"", "--query-events", "", "List its events likewise", turn<&Flags::queries_events>},
    {"-m", "--metrics", "LIST", "Collect these metrics of each kernel, or all",
     take_names<&Flags::metrics>, true},
    {"-e", "--events", "LIST", "Collect these events of each kernel, or all",
     take_names<&Flags::events>, true},
    {"", "--profile-from-start", "on|off", "If off, wait for cudaProfilerStart (default: on)",
     turn<&Flags::from_start>, true},
    {"", "--profile-child-processes", "", "Report each process, and not only the program's own",
     turn<&Flags::child_processes>, true},
    {"", "--profile-api-trace", "none|runtime|driver|all", "The calls to keep (default: all)",
     take_calls, true},
    {"", "--unified-memory-profiling", "per-process-device|off",
     "Record migrations and page faults (default: per-process-device)",
     turn<&Flags::unified_memory>, true},
    {"", "--system-profiling", "on|off", "Record clocks, power and temperature (default: off)",
     turn<&Flags::system>, true},
    {"-t", "--timeout", "SECONDS", "Stop recording after this long, then end the program",
     [](Flags& flags, const std::string& text) {
       flags.timeout_seconds = parse_number("--timeout", text, 1);
     },
     true},
    {"-h", "--help", "", "Print this", turn<&Flags::help>},
    {"-V", "--version", "", "Print the version", turn<&Flags::version>},
});

const Flag& find_flag(const std::string& name) {
  for (const Flag& flag : kFlags) {
    if (name == flag.name || name == flag.letter) return flag;
  }
  if (kUnsupported.find(fmt::format(" {} ", name)) != std::string_view::npos)
    throw UsageError(fmt::format("{} is not supported yet", name));
  throw UsageError("Encountered invalid option : " + name);
}

void check_value(const Flag& flag, const std::string& value) {
  if (value.empty()) throw UsageError(fmt::format("{} needs {}", flag.name, flag.value));
  const std::vector<std::string> choices = split(flag.value, '|');
  if (choices.size() > 1 && std::ranges::count(choices, value) == 0)
    throw UsageError(fmt::format("{} takes {}, not '{}'", flag.name, flag.value, value));
}

// Removes one flag and its value from the front of `words`.
const Flag& take_flag(std::span<const std::string>& words, Flags& flags) {
  const std::string& word = words.front();
  words = words.subspan(1);
  const size_t name_end = std::min(word.starts_with("--") ? word.find('=') : 2, word.size());
  const Flag& flag = find_flag(word.substr(0, name_end));
  const bool has_value = name_end < word.size();
  std::string value = has_value ? word.substr(name_end + (word[name_end] == '=' ? 1 : 0)) : "";
  if (flag.value.empty()) {
    if (has_value) throw UsageError("Encountered invalid option : " + word);
  } else {
    if (!has_value && !words.empty()) {
      value = words.front();
      words = words.subspan(1);
    }
    check_value(flag, value);
  }
  flag.take(flags, value);
  return flag;
}

// In nvprof, --devices and --kernels bind the --metrics and --events that follow them.
void check_scopes(std::span<const std::string_view> given) {
  const auto is_list = [](std::string_view name) {
    return name == "--metrics" || name == "--events";
  };
  const auto first_list = std::ranges::find_if(given, is_list);
  for (auto flag = first_list; flag != given.end(); ++flag) {
    if ((*flag == "--devices" || *flag == "--kernels") && std::any_of(flag, given.end(), is_list)) {
      throw UsageError(fmt::format(
          "{} between lists of metrics or events is not supported. Run once for each scope",
          *flag));
    }
  }
}

}  // namespace

Flags parse_flags(std::span<const std::string> words) {
  Flags flags;
  std::string_view recording_flag;
  std::vector<std::string_view> given;
  while (!words.empty() && words.front().starts_with('-')) {
    if (words.front() == "--") {
      words = words.subspan(1);
      break;
    }
    const Flag& flag = take_flag(words, flags);
    given.push_back(flag.name);
    if (flag.needs_program) recording_flag = flag.name;
  }
  check_scopes(given);
  flags.command.assign(words.begin(), words.end());
  if (!flags.import_path.empty() && !flags.command.empty())
    throw UsageError("Cannot run an application and import a profile at the same time");
  if (!flags.import_path.empty() && !recording_flag.empty())
    throw UsageError(fmt::format("{} needs an application, and cannot go with -i", recording_flag));
  if ((flags.queries_metrics || flags.queries_events) &&
      (!flags.command.empty() || !flags.import_path.empty() || !recording_flag.empty()))
    throw UsageError("--query-metrics and --query-events only list names. Profile in another run");
  if (flags.asks_for_trace() && flags.asks_for_summary())
    throw UsageError("Use either the print summary options or the print trace options");
  return flags;
}

std::string help_text() {
  std::string text =
      "Usage: nvprof [options] [application] [application-arguments]\n"
      "kernlane, with nvprof's flags and layout. nvprof's other flags are refused by name.\n"
      "Options:\n";
  for (const Flag& flag : kFlags) {
    text += fmt::format("  {}{}{}{}{}\n      {}\n", flag.letter, flag.letter.empty() ? "" : ", ",
                        flag.name, flag.value.empty() ? "" : " ", flag.value, flag.help);
  }
  return text;
}

}  // namespace kernlane::nvprof
