#include "view/report_routes.h"

#include <fmt/core.h>

#include <array>

#include "analysis/counter_directory.h"
#include "analysis/reports.h"
#include "view/question.h"
#include "view/row_choice.h"

namespace kernlane::view {
namespace {

struct NamedAspect {
  std::string_view name;
  Aspect aspect;
};

constexpr auto kFilters = std::to_array<NamedAspect>({{"from", kOfTime},
                                                      {"to", kOfTime},
                                                      {"range", kOfTime},
                                                      {"device", kOfDevice},
                                                      {"stream", kOfStream},
                                                      {"process", kOfProcess},
                                                      {"match", kOfName}});
constexpr auto kGroupings = std::to_array<NamedAspect>({{"process", kOfProcess},
                                                        {"thread", kOfThread},
                                                        {"device", kOfDevice},
                                                        {"stream", kOfStream},
                                                        {"shape", kOfShape},
                                                        {"instance", kOfInstance},
                                                        {"instruction", kOfInstruction}});

void write_aspects(Json& json, std::span<const NamedAspect> all, unsigned chosen) {
  json.array([&] {
    for (const NamedAspect& one : all) {
      if ((chosen & one.aspect) != 0) json.value(one.name);
    }
  });
}

Reply list_reports(const Session& /*session*/, const Request& /*request*/) {
  Json json;
  json.array([&] {
    for (const Report& report : all_reports()) {
      json.object([&] {
        json.field("name", report.name).field("description", report.description);
        write_aspects(json.key("filters"), kFilters, report.filters);
        write_aspects(json.key("groupings"), kGroupings, report.groupings);
      });
    }
  });
  return Reply::json(json);
}

struct MadeReport {
  std::vector<std::optional<std::string>> parameters;
  std::shared_ptr<const Scope> scope;  // The table points into it.
  ResultTable table;
};

std::vector<std::optional<std::string>> report_parameters(const Request& request) {
  std::vector parameters = {request.optional_text("name"), request.optional_text("by")};
  for (const NamedAspect& filter : kFilters)
    parameters.push_back(request.optional_text(filter.name));
  return parameters;
}

MadeReport make(const Session& session, const Request& request) {
  const Report* report = find_report(request.text("name"));
  if (report == nullptr)
    not_found(fmt::format("there is no report named '{}'", request.text("name")));
  std::vector<std::string> notes;
  const Question question =
      fit_question(question_of(session, request), *report, [&](std::string_view option) {
        // These two were given for the whole viewer.
        if (option != "--source-dir" && option != "--step")
          notes.push_back(fmt::format("{} does not apply to this report.", option));
      });
  MadeReport made{report_parameters(request), session.load(report->needs, question), {}};
  made.table = make_report(*report, *made.scope);
  std::ranges::move(made.scope->unmatched_filters(), std::back_inserter(notes));
  made.table.notes.insert(made.table.notes.end(), notes.begin(), notes.end());
  return made;
}

// Sorting, filtering and paging ask for the same report again and again.
class LastReport {
 public:
  explicit LastReport(const Session& session) : session_(session) {}

  std::shared_ptr<const MadeReport> find_or_make(const Request& request) const {
    const std::scoped_lock lock(mutex_);
    if (!last_ || last_->parameters != report_parameters(request)) {
      last_.reset();
      last_ = std::make_shared<MadeReport>(make(session_, request));
    }
    return last_;
  }

 private:
  const Session& session_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const MadeReport> last_;
};

}  // namespace

void add_report_routes(Routes& routes) {
  routes.get("reports", list_reports);
  routes.get("report", [](const Session& session, const Request& request) {
    return reply_with_rows(session.lazy<LastReport>().find_or_make(request)->table, request);
  });
  routes.get("counters", [](const Session& session, const Request& /*request*/) {
    return Reply::document(describe_directory(session.scope(), false));
  });
}

}  // namespace kernlane::view
