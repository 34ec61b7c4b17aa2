#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/parse.h"
#include "cli/analysis_run.h"
#include "cli/console.h"
#include "cli/shared_flags.h"
#include "sql/engine.h"

namespace kernlane::cli {
namespace {

constexpr std::string_view kStandardInput = "standard input";

[[noreturn]] void fail_to_read(std::string_view name) {
  throw Error(name, system_message(errno), "Give a file of SQL that you can read, or use --sql");
}

// Stops once there is more than a statement may have.
std::string read_text(int descriptor, std::string_view name) {
  std::string text;
  std::array<char, 65536> chunk;
  while (text.size() <= sql::kLongestStatement) {
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(name);
    if (count > 0) text.append(chunk.data(), static_cast<size_t>(count));
  }
  return text;
}

struct Script {
  std::string text;
  std::string origin;
};

Script read_script(const Options& options) {
  if (options.sql && *options.sql != "-") return {*options.sql, "--sql"};
  if (options.sql_file && *options.sql_file != "-") {
    const std::string& path = *options.sql_file;
    if (std::error_code unused; std::filesystem::equivalent(path, options.output, unused))
      throw Error(path, "the output is the file of SQL, which is never changed",
                  "Write somewhere else");
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) fail_to_read(path);
    return {read_text(file.get(), path), path};
  }
  if (!options.sql && !options.sql_file && isatty(STDIN_FILENO) != 0)
    throw UsageError("give the SQL with --sql, with --sql-file, or on standard input");
  return {read_text(STDIN_FILENO, kStandardInput), std::string(kStandardInput)};
}

void print_schema(const Options& options) {
  const Style style = choose_style(options);
  const auto output = open_output(options, Inputs(options.traces, warn));
  is_for_people(style.format) ? render(sql::describe_tables(), style, *output)
                              : render(sql::list_columns(), style, *output);
  output->commit();
}

// No column that was asked for is left out, so rows too wide for the terminal become blocks.
bool is_too_wide(const ResultTable& table, size_t width) {
  constexpr size_t kNarrowestColumn = 6;
  size_t needed = 0;
  for (const Field& field : table.fields)
    needed += std::max(field.heading.size(), kNarrowestColumn) + 2;
  return table.fields.size() > 1 && needed > width;
}

int run_query(const Options& options) {
  if (!options.lists_schema) require_traces(options);
  if (int{options.sql.has_value()} + int{options.sql_file.has_value()} + int{options.lists_schema} >
      1)
    throw UsageError("give only one of --sql, --sql-file and --schema");
  if (options.lists_schema) {
    print_schema(options);
    return 0;
  }
  const Style style = choose_style(options);
  const Script script = read_script(options);
  const sql::Statement statement{script.text, script.origin};
  const AnalysisRun run(options, sql::Engine::needs_of(statement));
  run.warn_of_losses();
  ResultTable table = sql::Engine(run.scope().trace, options.question.mangled)
                          .run(statement, {.most_rows = options.question.top.value_or(SIZE_MAX),
                                           .readable = is_for_people(style.format)});
  if (style.format == Format::kTable && is_too_wide(table, style.width))
    table.layout = ResultTable::Layout::kCards;
  run.print(table);
  return 0;
}

}  // namespace

Command declare_query(CommandFlags& flags, Options& options) {
  add_traces(flags, options);
  flags.option("--sql", "TEXT", "One query, in SQLite's dialect (default: standard input)",
               [&](const std::string& text) { options.sql = text; });
  flags.option("--sql-file", "FILE", "Read the query from FILE",
               [&](const std::string& path) { options.sql_file = path; });
  flags.flag("--schema", options.lists_schema, "List the tables and columns; needs no TRACE");
  add_printing(flags, options);
  flags.option("--top", "N", "Only the first N rows", [&](const std::string& text) {
    options.question.top = parse_number("--top", text, 1);
  });
  flags.flag("--mangled", options.question.mangled, "Keep kernel names as the file has them");
  flags.footer("Try: kernlane query TRACE --sql 'SELECT name, duration_ns FROM kernels LIMIT 5'");
  return [&options] { return run_query(options); };
}

}  // namespace kernlane::cli
