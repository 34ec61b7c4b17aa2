#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/parse.h"
#include "base/units.h"
#include "cli/commands.h"
#include "record/wire/settings.h"

namespace kernlane::cli {
namespace {

constexpr size_t kMostThreads = 1024;
constexpr size_t kUnlimitedWidth = 1'000'000;

// Each use of the option takes one value, so a TRACE after it is never swallowed.
CLI::Option* add_option(CLI::App& app, const std::string& name, const std::string& value_name,
                        const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  const auto take_all = [take](const CLI::results_t& values) {
    std::ranges::for_each(values, take);
    return true;
  };
  return app.add_option(name, take_all, help)
      ->type_name(value_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_list(CLI::App& app, const std::string& name, const std::string& value_name,
              const std::string& help, const std::function<void(const std::string&)>& take) {
  add_option(app, name, value_name + ",...", help, take)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->delimiter(',');
}

Nanos parse_time(std::string_view option, const std::string& text) {
  if (const std::optional<Nanos> time = parse_duration(text)) return *time;
  throw UsageError(fmt::format(
      "{} takes a time with its unit, such as 1.5s, 20ms or 300us, not '{}'", option, text));
}

template <class T>
T parse_choice(std::string_view option, const std::string& text,
               const std::map<std::string, T>& choices) {
  if (const auto found = choices.find(text); found != choices.end()) return found->second;
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : ", ") + choice.first;
  throw UsageError(fmt::format("{} takes one of {}, not '{}'", option, names, text));
}

void add_output(CLI::App& command, std::string& path, bool& force, const std::string& help) {
  add_option(command, "-o,--output", "FILE", help, [&](const std::string& text) { path = text; });
  command.add_flag("-f,--force", force, "Replace FILE if it exists");
}

void add_traces(CLI::App& command, Options& options) {
  command.add_option("TRACE", options.traces, "Trace files, or folders of them")->type_name("");

  add_option(command, "--threads", "N", "Threads to use (default: one for each core)",
             [](const std::string& text) {
               set_thread_count(std::min<size_t>(parse_number("--threads", text, 1), kMostThreads));
             });
}

void add_printing(CLI::App& command, Options& options) {
  add_output(command, options.output, options.force, "Write to FILE instead of standard output");
  add_option(command, "--format", "FORMAT",
             "table (default), csv, json or markdown; dot for `report network`",
             [&](const std::string& text) {
               options.format = parse_choice<Format>("--format", text,
                                                     {{"table", Format::kTable},
                                                      {"csv", Format::kCsv},
                                                      {"json", Format::kJson},
                                                      {"markdown", Format::kMarkdown},
                                                      {"dot", Format::kDot}});
             });
  add_option(command, "--width", "N", "Columns that a table may take; 0 for no limit",
             [&](const std::string& text) {
               const size_t width = parse_number("--width", text);
               options.width = width == 0 ? kUnlimitedWidth : width;
             });
}

void add_window(CLI::App& command, Window& window) {
  add_option(command, "--from", "TIME", "Start this long after the trace does, such as 1.5s",
             [&](const std::string& text) { window.from = parse_time("--from", text); });
  add_option(command, "--to", "TIME", "End this long after the trace's start",
             [&](const std::string& text) { window.to = parse_time("--to", text); });
}

void add_process_and_name(CLI::App& command, Filter& filter) {
  add_list(command, "--process", "PID", "Only these processes, by id or by file name",
           [&](const std::string& text) { filter.processes.push_back(text); });
  add_option(command, "--name", "REGEX", "Only rows whose name has a match",
             [&](const std::string& text) {
               check_pattern(text);
               filter.name = text;
             });
}

void add_directory(CLI::App& command, Options& options) {
  add_traces(command, options);
  add_printing(command, options);
  add_option(command, "--table", "PART",
             "Only devices, sets, categories or counters (the default in CSV)",
             [&](const std::string& text) {
               using enum DirectoryPart;
               options.directory_part = parse_choice<DirectoryPart>("--table", text,
                                                                    {{"devices", kDevices},
                                                                     {"sets", kSets},
                                                                     {"categories", kCategories},
                                                                     {"counters", kCounters}});
             });
  add_process_and_name(command, options.question.filter);
}

void add_question(CLI::App& command, Question& question) {
  Filter& filter = question.filter;
  add_window(command, filter.window);
  add_list(command, "--device", "N", "Only these GPUs", [&](const std::string& text) {
    filter.devices.push_back(parse_number("--device", text));
  });
  add_list(command, "--stream", "N", "Only these streams", [&](const std::string& text) {
    filter.streams.push_back(parse_number("--stream", text));
  });
  add_process_and_name(command, filter);
  add_option(command, "--range", "NAME", "Only what was called or launched inside this range",
             [&](const std::string& text) { filter.range = text; });
  add_option(command, "--top", "N", "Only the first N rows",
             [&](const std::string& text) { question.top = parse_number("--top", text, 1); });
  add_list(command, "--by", "KEY",
           "Keep rows apart by process, thread, device, stream or input shape",
           [&](const std::string& text) {
             question.by.*parse_choice<bool GroupBy::*>("--by", text, grouping_keys()) = true;
           });
  command.add_flag_callback(
      "--per-device", [&] { question.by.device = true; }, "The same as --by device");
  command.add_flag("--mangled", question.mangled, "Keep kernel names as the file has them");
}

void add_query(CLI::App& command, Options& options) {
  add_traces(command, options);
  add_option(command, "--sql", "TEXT", "One query, in SQLite's dialect (default: standard input)",
             [&](const std::string& text) { options.sql = text; });
  add_option(command, "--sql-file", "FILE", "Read the query from FILE",
             [&](const std::string& path) { options.sql_file = path; });
  command.add_flag("--schema", options.lists_schema, "List the tables and columns; needs no TRACE");
  add_printing(command, options);
  add_option(command, "--top", "N", "Only the first N rows", [&](const std::string& text) {
    options.question.top = parse_number("--top", text, 1);
  });
  command.add_flag("--mangled", options.question.mangled, "Keep kernel names as the file has them");
  command.footer("Try: kernlane query TRACE --sql 'SELECT name, duration_ns FROM kernels LIMIT 5'");
}

void add_summary_choice(CLI::App& command, Options& options) {
  add_option(command, "--summary", "WHEN",
             "auto (default: unless the trace is very large), always or never",
             [&](const std::string& text) {
               using enum Options::Summary;
               options.summary = parse_choice<Options::Summary>(
                   "--summary", text, {{"auto", kIfQuick}, {"always", kAlways}, {"never", kNever}});
             });
}

void add_counter_choice(CLI::App& command, record::ArmnnRequest& armnn) {
  add_list(command, "--counters", "NAME",
           "Arm NN's counters to sample, by name, category or UID; or all, or none (default: "
           "ArmNN_Runtime)",
           [&](const std::string& word) {
             armnn.is_asked_for = true;
             armnn.counters.push_back(CLI::detail::trim_copy(word));
             if (armnn.counters.size() > 1 && std::ranges::count(armnn.counters, "none") != 0)
               throw UsageError("--counters takes none only by itself");
           });
  command.add_flag_callback(
      "--no-timeline",
      [&] {
        armnn.is_asked_for = true;
        armnn.starts_timeline = false;
      },
      "Do not switch Arm NN's timeline on; sample only its counters");
  add_option(command, "--period", "TIME", "How often Arm NN samples them (default: 50ms)",
             [&](const std::string& text) {
               const Nanos micros = parse_time("--period", text) / 1000;
               if (micros < 1 || micros > 3'600'000'000)
                 throw UsageError(fmt::format("--period takes 1us to 1h, not '{}'", text));
               armnn.is_asked_for = true;
               armnn.period_micros = static_cast<uint32_t>(micros);
             });
}

void add_listening(CLI::App& command, Options& options) {
  record::Request& request = options.recording;
  add_output(command, request.output, request.force,
             "The trace; %p, %h and %q{VAR} are expanded (default: kernlane-N.klt)");
  add_counter_choice(command, request.armnn);
  add_option(command, "--duration", "TIME", "Stop after this long; the programs run on",
             [&](const std::string& text) { request.duration = parse_time("--duration", text); });
  add_option(
      command, "--clients", "N", "Stop when this many runtimes have come and gone",
      [&](const std::string& text) { request.client_limit = parse_number("--clients", text, 1); });
  command.add_flag("--any-user", request.admits_any_user, "Record other users' programs too");
  add_summary_choice(command, options);
}

void add_recording(CLI::App& command, Options& options) {
  record::Request& request = options.recording;
  const auto add_feature = [&](const char* name, wire::Feature feature, const char* help) {
    command.add_flag_callback(name, [&request, feature] { request.features |= feature; }, help);
  };
  add_output(command, request.output, request.force,
             "The trace; %p, %h and %q{VAR} are expanded (default: kernlane-N.klt)");
  add_option(command, "--trace", "LIST",
             fmt::format("What to record; +NAME and -NAME change the default. On: {}. Off: {}",
                         record::feature_names(true), record::feature_names(false)),
             [&](const std::string& list) {
               request.features =
                   record::change_features(request.features, CLI::detail::split(list, ','));
             })
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  add_option(command, "--delay", "TIME", "Start recording this long after the program does",
             [&](const std::string& text) { request.delay = parse_time("--delay", text); });
  add_option(command, "--duration", "TIME", "Stop recording after this long; the program runs on",
             [&](const std::string& text) { request.duration = parse_time("--duration", text); });
  add_feature("--capture-profiler", wire::kOnProfilerStart,
              "Record only between cudaProfilerStart and cudaProfilerStop");
  add_option(command, "--capture-range", "NAME",
             "Record only while an NVTX range of this name is open",
             [&](const std::string& name) { request.capture_range = name; });
  add_feature("--backtrace", wire::kBacktraces,
              "Keep the call stack of launches and synchronisations");
  add_option(command, "--cupti", "FILE", "The libcupti.so to use if the program has not loaded one",
             [&](const std::string& path) { request.cupti = path; });
  add_feature("--drop-when-full", wire::kNeverWait,
              "Drop records, and never wait, when they come too fast");
  command.add_flag_callback(
      "--no-wait", [&] { request.waits_for_children = false; },
      "Stop when the program ends, even if its workers have not");
  command.add_flag("--armnn", request.armnn.is_asked_for,
                   "Serve Arm NN even if the program does not link it, as for a script");
  add_counter_choice(command, request.armnn);
  add_summary_choice(command, options);
  add_option(command, "--save-raw", "FILE",
             "Also save the records as the program sent them, for bug reports",
             [&](const std::string& path) { request.raw_output = path; });
  command.footer("Give the program after --, as in: kernlane record -o run.klt -- ./app --size 4");
  command.prefix_command()->parse_complete_callback([&] {
    const std::vector<std::string> rest = command.remaining();
    if (!rest.empty() && rest.front().starts_with('-'))
      throw UsageError(fmt::format("record has no option {}", rest.front()));
    // The program came before any --, so that one is its own.
    if (!rest.empty() && !request.command.empty())
      request.command.insert(request.command.begin(), "--");
    request.command.insert(request.command.begin(), rest.begin(), rest.end());
  });
}

// Takes what follows `--` as the program, so that the parser never sees it. Returns the rest's
// count.
int split_off_program(int argc, char** argv, std::vector<std::string>& program) {
  if (argc < 2 || std::string_view(argv[1]) != "record") return argc;
  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes != argv + argc) program.assign(dashes + 1, argv + argc);
  return static_cast<int>(dashes - argv);
}

void check_options(const Options& options, Command command) {
  const Window& window = options.question.filter.window;
  if (window.to && *window.to <= window.from.value_or(0))
    throw UsageError("--to must be later than --from");
  if (command == run_record && options.recording.command.empty())
    throw UsageError("give the program to run: kernlane record -- ./app");
  if (options.traces.empty() && command != run_report && command != run_record &&
      command != run_listen && command != run_doctor && !options.lists_schema)
    throw UsageError("give at least one TRACE: a file, or a folder of them");
}

}  // namespace

Command parse_arguments(int argc, char** argv, Options& options) {
  const bool is_nvprof_link = argc > 0 && std::string_view(argv[0]).ends_with("nvprof");
  if (is_nvprof_link || (argc > 1 && std::string_view(argv[1]) == "nvprof")) {
    options.nvprof_words.assign(argv + (is_nvprof_link ? 1 : 2), argv + argc);
    return run_nvprof;
  }
  CLI::App app("kernlane says where the time went in a program that uses a GPU.", "kernlane");
  app.set_version_flag("--version", "kernlane " KERNLANE_VERSION);
  app.footer("Start with: kernlane record -- ./app, or kernlane summary PROFILE");
  app.require_subcommand(0, 1);
  Command chosen = nullptr;
  const auto add_command = [&](const char* name, const char* help, Command command) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->callback([&chosen, command] { chosen = command; })
                ->footer("");
  };

  add_recording(
      add_command("record", "Run a program, record it, and print its summary", run_record),
      options);
  add_listening(
      add_command("listen", "Record Arm NN programs that are started elsewhere", run_listen),
      options);

  CLI::App& summary = add_command(
      "summary", "The run, its losses, and its top GPU work, API calls and ranges", run_summary);
  add_traces(summary, options);
  add_printing(summary, options);
  add_question(summary, options.question);

  CLI::App& report =
      add_command("report", "One table in full; without NAME, list the reports", run_report);
  report.add_option("NAME", options.report, "The report")->type_name("");
  add_traces(report, options);
  add_printing(report, options);
  add_question(report, options.question);

  CLI::App& info =
      add_command("info", "Format, versions, processes, devices, row counts and losses", run_info);
  add_traces(info, options);
  add_printing(info, options);

  add_directory(
      add_command("counters", "The counter directory: what a trace could sample", run_counters),
      options);

  add_query(add_command("query", "SQL over the traces", run_query), options);

  CLI::App& convert = add_command(
      "convert",
      "Write the traces, or a window of them, as one .klt, nvprof, Perfetto or Chrome file",
      run_convert);
  add_traces(convert, options);
  add_output(convert, options.output, options.force,
             "The file to write: .klt, .nvvp, .pftrace, .json or .json.gz");
  add_window(convert, options.question.filter.window);
  convert.add_flag("--mangled", options.question.mangled,
                   "Keep kernel names as the file has them, which a .klt always does");

  add_command("nvprof", "Record or print with nvprof's flags and layout", run_nvprof);

  add_printing(add_command("doctor", "What this machine can record, and how to mend what it cannot",
                           run_doctor),
               options);

  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommands([&](CLI::App* command) { return command->check_name(argv[1]); })
          .empty()) {
    throw UsageError(fmt::format(
        "'{}' is not a command. To read a trace, use `kernlane summary TRACE`", argv[1]));
  }
  try {
    app.parse(split_off_program(argc, argv, options.recording.command), argv);
  } catch (const CLI::Success& help) {
    std::ostringstream text;
    app.exit(help, text);
    StreamOutput(STDOUT_FILENO).write(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (chosen == nullptr) {
    StreamOutput(STDERR_FILENO).write(app.help());
    throw UsageError("give a command");
  }
  check_options(options, chosen);
  return chosen;
}

}  // namespace kernlane::cli
