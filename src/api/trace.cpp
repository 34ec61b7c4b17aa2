#include <fmt/core.h>

#include "analysis/reports.h"
#include "api/failure.h"
#include "api/table_data.h"
#include "formats/convert.h"
#include "formats/sqlite/database.h"
#include "model/build_trace.h"
#include "sql/engine.h"

namespace kernlane::v1 {
namespace {

// Wants nothing, so reading into it only opens the files.
class NoSink final : public RecordSink {
 public:
  Wanted wanted(std::string_view /*table*/) const override { return {}; }
  void consume(const Batch& /*batch*/) override {}
};

struct Loaded {
  Loaded(Inputs& inputs, const Needs& needs, const Question& question)
      : trace(build_trace(inputs.supply(), Scope::needs_of(question, needs))),
        scope(trace, question) {}

  kernlane::Trace trace;
  Scope scope;
};

}  // namespace

struct Options::State {
  Question question;
  bool force = false;
};

Options::Options() : state_(std::make_unique<State>()) {}
Options::Options(const Options& other) : state_(std::make_unique<State>(*other.state_)) {}
Options::~Options() = default;

Options& Options::operator=(const Options& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

Options& Options::from(std::chrono::nanoseconds time) {
  state_->question.filter.window.from = time.count();
  return *this;
}

Options& Options::to(std::chrono::nanoseconds time) {
  state_->question.filter.window.to = time.count();
  return *this;
}

Options& Options::device(uint32_t number) {
  state_->question.filter.devices.push_back(number);
  return *this;
}

Options& Options::stream(uint32_t number) {
  state_->question.filter.streams.push_back(number);
  return *this;
}

Options& Options::process(std::string id_or_file) {
  state_->question.filter.processes.push_back(std::move(id_or_file));
  return *this;
}

Options& Options::by(std::string_view key) {
  const auto found = grouping_keys().find(std::string(key));
  if (found == grouping_keys().end())
    fail(key, "rows cannot be kept apart by that", "Give process, thread, device, stream or shape");
  state_->question.by.*found->second = true;
  return *this;
}

Options& Options::name(std::string pattern) {
  publicly([&] { check_pattern(pattern); });
  state_->question.filter.name = std::move(pattern);
  return *this;
}

Options& Options::range(std::string name) {
  state_->question.filter.range = std::move(name);
  return *this;
}

Options& Options::top(size_t rows) {
  state_->question.top = rows;
  return *this;
}

Options& Options::mangled(bool keeps) {
  state_->question.mangled = keeps;
  return *this;
}

Options& Options::force(bool replaces) {
  state_->force = replaces;
  return *this;
}

struct Trace::State {
  explicit State(std::span<const std::string> paths)
      : inputs(paths, [this](const std::string& text) { warnings.push_back(text); }) {}

  std::vector<std::string> warnings;
  Inputs inputs;
};

Trace::Trace(std::unique_ptr<State> state) : state_(std::move(state)) {}
Trace::Trace(Trace&&) noexcept = default;
Trace& Trace::operator=(Trace&&) noexcept = default;
Trace::~Trace() = default;

Trace Trace::open(const std::filesystem::path& path) { return open_all({path}); }

Trace Trace::open_all(const std::vector<std::filesystem::path>& paths) {
  if (paths.empty())
    fail("Trace::open_all", "there is no path", "Give at least one file or folder");
  return publicly([&] {
    auto state = std::make_unique<State>(std::vector<std::string>(paths.begin(), paths.end()));
    NoSink nothing;
    state->inputs.read(nothing);
    return Trace(std::move(state));
  });
}

std::vector<std::string> Trace::report_names() {
  std::vector<std::string> names;
  for (const Report& report : all_reports()) names.emplace_back(report.name);
  return names;
}

Table Trace::report(std::string_view name, const Options& options) const {
  const Report* report = find_report(name);
  if (report == nullptr) fail(name, "there is no such report", "See Trace::report_names()");
  const Question question =
      fit_question(options.state_->question, *report, [&](std::string_view option) {
        fail(name, fmt::format("{} does not apply to this report", option),
             "Leave that option out");
      });
  return publicly([&] {
    const auto loaded = std::make_shared<Loaded>(state_->inputs, report->needs, question);
    std::ranges::move(loaded->scope.unmatched_filters(), std::back_inserter(state_->warnings));
    return Table(std::make_shared<Table::Data>(make_report(*report, loaded->scope), loaded));
  });
}

std::vector<std::string> Trace::table_names() {
  std::vector<std::string> names;
  const Table columns(std::make_shared<Table::Data>(sql::list_columns(), nullptr));
  for (const Table::Row& column : columns) {
    if (names.empty() || names.back() != column.text("table"))
      names.push_back(column.text("table"));
  }
  return names;
}

Table Trace::table(std::string_view name) const {
  return query("SELECT * FROM " + sqlite::quote_name(name));
}

Table Trace::query(std::string_view sql) const {
  return publicly([&] {
    const kernlane::Trace trace =
        build_trace(state_->inputs.supply(), sql::Engine::needs_of({sql}));
    return Table(std::make_shared<Table::Data>(sql::Engine(trace).run({sql}), nullptr));
  });
}

std::vector<std::string> Trace::write(const std::filesystem::path& path,
                                      const Options& options) const {
  const Question& question = options.state_->question;
  const Filter& filter = question.filter;
  const bool is_grouped = std::ranges::any_of(
      grouping_keys(), [&](const auto& key) { return question.by.*key.second; });
  if (is_grouped || !filter.devices.empty() || !filter.streams.empty() ||
      !filter.processes.empty() || filter.name || filter.range || question.top)
    fail(path.string(), "a trace can be cut only by time", "Leave the other filters out");
  std::vector<std::string> warnings;
  publicly([&] {
    check_target(path);
    convert(state_->inputs,
            {path, filter.window, question.mangled,
             [&](const std::string& text) { warnings.push_back(text); }},
            *state_->inputs.open_output(path, options.state_->force));
  });
  return warnings;
}

const std::vector<std::string>& Trace::warnings() const { return state_->warnings; }

}  // namespace kernlane::v1
