#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <sstream>

#include "cli/commands.h"
#include "cli/flags.h"

namespace kernlane::cli {
namespace {

struct CommandEntry {
  const char* name;
  Command (*declare)(CommandFlags&, Options&);
  const char* help;
};

constexpr auto kCommands = std::to_array<CommandEntry>({
    {"record", declare_record, "Run a program, record it, and print its summary"},
    {"listen", declare_listen, "Record Arm NN programs that are started elsewhere"},
    {"summary", declare_summary, "The run, its losses, and its top GPU work, API calls and ranges"},
    {"report", declare_report, "One table in full; without NAME, list the reports"},
    {"diagnose", declare_diagnose, "What to fix, ranked by the time that it would give back"},
    {"info", declare_info, "Format, versions, processes, devices, row counts and losses"},
    {"counters", declare_counters, "The counter directory of a trace, or of an NVIDIA chip"},
    {"diff", declare_diff, "What changed between two runs, and whether it exceeds the noise"},
    {"query", declare_query, "SQL over the traces"},
    {"view", declare_view, "Open the timeline, charts and tables in a browser"},
    {"convert", declare_convert,
     "Write the traces, or a window of them, as one .klt, nvprof, Perfetto or Chrome file"},
    {"html", declare_html, "Write a report that is one file, with charts and findings"},
    {"nvprof", nullptr, "Record or print with nvprof's flags and layout"},
    {"doctor", declare_doctor, "What this machine can record, and how to mend what it cannot"},
});

// Takes what follows `--` as the program, so that the parser never sees it. Returns the rest's
// count.
int split_off_program(int argc, char** argv, std::vector<std::string>& program) {
  if (argc < 2 || std::string_view(argv[1]) != "record") return argc;
  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes != argv + argc) program.assign(dashes + 1, argv + argc);
  return static_cast<int>(dashes - argv);
}

}  // namespace

Command parse_arguments(int argc, char** argv, Options& options) {
  const bool is_nvprof_link = argc > 0 && std::string_view(argv[0]).ends_with("nvprof");
  if (is_nvprof_link || (argc > 1 && std::string_view(argv[1]) == "nvprof")) {
    options.nvprof_words.assign(argv + (is_nvprof_link ? 1 : 2), argv + argc);
    return [&options] { return run_nvprof(options); };
  }
  CLI::App app("kernlane says where the time went in a program that uses a GPU.", "kernlane");
  app.set_version_flag("--version", "kernlane " KERNLANE_VERSION);
  app.footer("Start with: kernlane record -- ./app, or kernlane summary PROFILE");
  app.require_subcommand(0, 1);
  Command chosen;
  for (const CommandEntry& entry : kCommands) {
    CLI::App& command = *app.add_subcommand(entry.name, entry.help)->footer("");
    if (entry.declare == nullptr) continue;
    CommandFlags flags(command);
    command.callback([&chosen, run = entry.declare(flags, options)] { chosen = run; });
  }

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
  if (!chosen) {
    StreamOutput(STDERR_FILENO).write(app.help());
    throw UsageError("give a command");
  }
  const Window& window = options.question.filter.window;
  if (window.to && *window.to <= window.from.value_or(0))
    throw UsageError("--to must be later than --from");
  return chosen;
}

}  // namespace kernlane::cli
