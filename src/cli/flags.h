#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the parser's own.
class App;
}

namespace kernlane::cli {

// Declares one command's flags, without the parser's large header.
class CommandFlags {
 public:
  using Take = std::function<void(const std::string&)>;

  explicit CommandFlags(CLI::App& command) : command_(command) {}

  // The last use counts.
  void option(const std::string& name, const std::string& value_name, const std::string& help,
              const Take& take);
  // Every use counts.
  void repeated(const std::string& name, const std::string& value_name, const std::string& help,
                const Take& take);
  // Every use counts, and is cut at its commas.
  void list(const std::string& name, const std::string& value_name, const std::string& help,
            const Take& take);
  void flag(const std::string& name, bool& value, const std::string& help);
  void flag(const std::string& name, const std::function<void()>& set, const std::string& help);
  void positional(const std::string& name, std::string& value, const std::string& help);
  void positional(const std::string& name, std::vector<std::string>& values,
                  const std::string& help);
  // Everything from the first word that is no flag goes in front of `program`.
  void take_program(std::vector<std::string>& program);
  void footer(const std::string& text);

 private:
  CLI::App& command_;
};

// These throw UsageError.
Nanos parse_time(std::string_view option, const std::string& text);

template <class T>
T parse_choice(const std::string& option, const std::string& text,
               const std::map<std::string, T>& choices) {
  if (const auto found = choices.find(text); found != choices.end()) return found->second;
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : ", ") + choice.first;
  throw UsageError(option + " takes one of " + names + ", not '" + text + "'");
}

}  // namespace kernlane::cli
