#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/units.h"
#include "cli/commands.h"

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

uint32_t parse_number(std::string_view option, const std::string& text, uint32_t least = 0) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least) {
    throw UsageError(
        fmt::format("{} takes a whole number from {} up, not '{}'", option, least, text));
  }
  return number;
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

void add_common(CLI::App& command, Options& options, const std::string& output_help) {
  command.add_option("TRACE", options.traces, "Trace files, or folders of them")->type_name("");
  add_option(command, "-o,--output", "FILE", output_help,
             [&](const std::string& path) { options.output = path; });
  command.add_flag("-f,--force", options.force, "Replace FILE if it exists");
  add_option(command, "--threads", "N", "Threads to use (default: one for each core)",
             [](const std::string& text) {
               set_thread_count(std::min<size_t>(parse_number("--threads", text, 1), kMostThreads));
             });
}

void add_printing(CLI::App& command, Options& options) {
  add_common(command, options, "Write to FILE instead of standard output");
  add_option(command, "--format", "FORMAT", "table (default), csv, json or markdown",
             [&](const std::string& text) {
               options.format = parse_choice<Format>("--format", text,
                                                     {{"table", Format::kTable},
                                                      {"csv", Format::kCsv},
                                                      {"json", Format::kJson},
                                                      {"markdown", Format::kMarkdown}});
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

void add_question(CLI::App& command, Question& question) {
  Filter& filter = question.filter;
  add_window(command, filter.window);
  add_list(command, "--device", "N", "Only these GPUs", [&](const std::string& text) {
    filter.devices.push_back(parse_number("--device", text));
  });
  add_list(command, "--stream", "N", "Only these streams", [&](const std::string& text) {
    filter.streams.push_back(parse_number("--stream", text));
  });
  add_list(command, "--process", "PID", "Only these processes, by id or by file name",
           [&](const std::string& text) { filter.processes.push_back(text); });
  add_option(command, "--name", "REGEX", "Only rows whose name has a match",
             [&](const std::string& text) {
               check_pattern(text);
               filter.name = text;
             });
  add_option(command, "--range", "NAME", "Only what was called or launched inside this NVTX range",
             [&](const std::string& text) { filter.range = text; });
  add_option(command, "--top", "N", "Only the first N rows",
             [&](const std::string& text) { question.top = parse_number("--top", text, 1); });
  add_list(command, "--by", "KEY", "Keep rows apart by process, thread, device or stream",
           [&](const std::string& text) {
             question.by.*parse_choice<bool GroupBy::*>("--by", text,
                                                        {{"process", &GroupBy::process},
                                                         {"thread", &GroupBy::thread},
                                                         {"device", &GroupBy::device},
                                                         {"stream", &GroupBy::stream}}) = true;
           });
  command.add_flag_callback(
      "--per-device", [&] { question.by.device = true; }, "The same as --by device");
  command.add_flag("--mangled", question.mangled, "Keep kernel names as the file has them");
}

void check_options(const Options& options, Command command) {
  const Window& window = options.question.filter.window;
  if (window.to && *window.to <= window.from.value_or(0))
    throw UsageError("--to must be later than --from");
  if (options.traces.empty() && command != run_report)
    throw UsageError("give at least one TRACE: a file, or a folder of them");
}

}  // namespace

Command parse_arguments(int argc, char** argv, Options& options) {
  CLI::App app("kernlane says where the time went in a program that uses a GPU.", "kernlane");
  app.set_version_flag("--version", "kernlane " KERNLANE_VERSION);
  app.footer("Start with: kernlane summary PROFILE");
  app.require_subcommand(0, 1);
  Command chosen = nullptr;
  const auto add_command = [&](const char* name, const char* help, Command command) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->callback([&chosen, command] { chosen = command; })
                ->footer("");
  };

  CLI::App& summary = add_command(
      "summary", "The run, its losses, and its top GPU work, API calls and ranges", run_summary);
  add_printing(summary, options);
  add_question(summary, options.question);

  CLI::App& report =
      add_command("report", "One table in full; without NAME, list the reports", run_report);
  report.add_option("NAME", options.report, "The report")->type_name("");
  add_printing(report, options);
  add_question(report, options.question);

  add_printing(
      add_command("info", "Format, versions, processes, devices, row counts and losses", run_info),
      options);

  CLI::App& convert = add_command(
      "convert", "Write the traces as one .klt file, whole or a window of them", run_convert);
  add_common(convert, options, "The file to write; its extension picks the format");
  add_window(convert, options.question.filter.window);

  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommands([&](CLI::App* command) { return command->check_name(argv[1]); })
          .empty()) {
    throw UsageError(fmt::format(
        "'{}' is not a command. To read a trace, use `kernlane summary TRACE`", argv[1]));
  }
  try {
    app.parse(argc, argv);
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
