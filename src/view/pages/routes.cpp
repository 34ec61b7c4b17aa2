#include "view/pages/routes.h"

#include "analysis/diagnose/diagnosis.h"
#include "analysis/overviews.h"
#include "analysis/reports.h"
#include "view/pages/kernel.h"
#include "view/pages/pages.h"
#include "view/session.h"

namespace kernlane::view {
namespace {

constexpr size_t kMostFindings = 100;
constexpr pages::NetworkLimits kNetworkLimits{.networks = 32, .layers = 5000};

// The page takes it with getMarkup().
std::string markup_of(const std::function<void(Markup&)>& write) {
  Markup out(Markup::For::kViewer);
  write(out);
  return out.str();
}

Reply reply_with(std::string_view markup) { return Reply::json(Json().value(markup)); }

struct OverviewMarkup {
  explicit OverviewMarkup(const Session& session) {
    const auto scope = session.load(summary_needs());
    const pages::Overview overview(*scope, session.files());
    charts = markup_of([&](Markup& out) {
      overview.write_head(out);
      overview.write_charts(out);
    });
    tables = markup_of([&](Markup& out) { overview.write_tables(out); });
  }

  std::string charts;
  std::string tables;
};

// Apart from the rest of the overview, which need not wait for its replays.
struct FindingsMarkup {
  explicit FindingsMarkup(const Session& session) {
    const auto scope = session.load(diagnosis_needs());
    const ResultTable table = diagnosis_table(*scope, diagnose(*scope));
    text = markup_of([&](Markup& out) {
      write_panel(out, {"findings", table.title, true},
                  [&] { write_findings(out, table, kMostFindings); });
    });
  }

  std::string text;
};

struct Kernels {
  explicit Kernels(const Session& session)
      : scope(session.load(pages::KernelPages::needs())), all(*scope) {}

  std::shared_ptr<const Scope> scope;
  pages::KernelPages all;
};

Reply show_kernel(const Session& session, const Request& request) {
  const std::string name = request.text("name");
  return reply_with(markup_of([&](Markup& out) { session.lazy<Kernels>().all.write(out, name); }));
}

Reply show_networks(const Session& session, const Request& /*request*/) {
  const ResultTable table = network_report(session.scope());
  return reply_with(markup_of([&](Markup& out) {
    if (table.row_count() == 0) write_note(out, table.empty_reason);
    pages::write_networks(out, table, kNetworkLimits);
  }));
}

}  // namespace

void add_page_routes(Routes& routes) {
  routes.get("overview/charts", [](const Session& session, const Request& /*request*/) {
    return reply_with(session.lazy<OverviewMarkup>().charts);
  });
  routes.get("overview/tables", [](const Session& session, const Request& /*request*/) {
    return reply_with(session.lazy<OverviewMarkup>().tables);
  });
  routes.get("overview/findings", [](const Session& session, const Request& /*request*/) {
    return reply_with(session.lazy<FindingsMarkup>().text);
  });
  routes.get("kernels", [](const Session& session, const Request& /*request*/) {
    return Reply::table(session.lazy<Kernels>().all.subjects());
  });
  routes.get("kernel", show_kernel);
  routes.get("networks", show_networks);
}

}  // namespace kernlane::view
