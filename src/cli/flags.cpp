#include "cli/flags.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/units.h"

namespace kernlane::cli {
namespace {

// Each use of the option takes one value, so a TRACE after it is never swallowed.
CLI::Option* add_option(CLI::App& command, const std::string& name, const std::string& value_name,
                        const std::string& help, const CommandFlags::Take& take) {
  const auto take_all = [take](const CLI::results_t& values) {
    std::ranges::for_each(values, take);
    return true;
  };
  return command.add_option(name, take_all, help)
      ->type_name(value_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

}  // namespace

void CommandFlags::option(const std::string& name, const std::string& value_name,
                          const std::string& help, const Take& take) {
  add_option(command_, name, value_name, help, take)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void CommandFlags::repeated(const std::string& name, const std::string& value_name,
                            const std::string& help, const Take& take) {
  add_option(command_, name, value_name, help, take);
}

void CommandFlags::list(const std::string& name, const std::string& value_name,
                        const std::string& help, const Take& take) {
  // CLI11's own splitting drops empty items, and then takes the next argument for the list.
  add_option(command_, name, value_name + ",...", help, [name, take](const std::string& list) {
    std::vector<std::string> items = CLI::detail::split(list, ',');
    for (std::string& item : items) CLI::detail::trim(item);
    std::erase(items, "");
    if (items.empty()) throw UsageError(fmt::format("{} has an empty list", name));
    std::ranges::for_each(items, take);
  });
}

void CommandFlags::flag(const std::string& name, bool& value, const std::string& help) {
  command_.add_flag(name, value, help);
}

void CommandFlags::flag(const std::string& name, const std::function<void()>& set,
                        const std::string& help) {
  command_.add_flag_callback(name, set, help);
}

void CommandFlags::positional(const std::string& name, std::string& value,
                              const std::string& help) {
  command_.add_option(name, value, help)->type_name("");
}

void CommandFlags::positional(const std::string& name, std::vector<std::string>& values,
                              const std::string& help) {
  command_.add_option(name, values, help)->type_name("");
}

void CommandFlags::take_program(std::vector<std::string>& program) {
  command_.prefix_command()->parse_complete_callback([&command = command_, &program] {
    const std::vector<std::string> rest = command.remaining();
    if (!rest.empty() && rest.front().starts_with('-'))
      throw UsageError(fmt::format("{} has no option {}", command.get_name(), rest.front()));
    // The program came before any --, so that one is its own.
    if (!rest.empty() && !program.empty()) program.insert(program.begin(), "--");
    program.insert(program.begin(), rest.begin(), rest.end());
  });
}

void CommandFlags::footer(const std::string& text) { command_.footer(text); }

Nanos parse_time(std::string_view option, const std::string& text) {
  if (const std::optional<Nanos> time = parse_duration(text)) return *time;
  throw UsageError(fmt::format(
      "{} takes a time with its unit, such as 1.5s, 20ms or 300us, not '{}'", option, text));
}

}  // namespace kernlane::cli
