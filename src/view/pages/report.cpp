// The HTML report. Every part has a limit of its own, so the file's size does not follow the
// trace's.

#include <fmt/core.h>

#include <filesystem>

#include "analysis/diagnose/diagnosis.h"
#include "analysis/overviews.h"
#include "analysis/reports.h"
#include "base/text.h"
#include "render/shorten.h"
#include "render/svg/charts.h"
#include "render/theme.h"
#include "view/needs.h"
#include "view/pages/durations.h"
#include "view/pages/pages.h"

namespace kernlane::pages {
namespace {

constexpr size_t kMostFindings = 20;
constexpr size_t kMostHistograms = 4;
constexpr size_t kMostKernels = 10;
constexpr NetworkLimits kNetworkLimits{.networks = 4, .layers = 400};

void write_histograms(Markup& out, const Scope& scope, const ResultTable& kernels) {
  std::vector<std::string> names;
  for (const KeyedRow& kernel : keyed_rows(kernels, kMostKernels * kMostHistograms)) {
    if (kernel.whole("calls") > 1 && names.size() < kMostHistograms &&
        std::ranges::find(names, kernel.text("name")) == names.end())
      names.push_back(kernel.text("name"));
  }
  std::vector<std::string> titles(names.size());
  std::ranges::transform(names, titles.begin(), printable);
  titles = short_symbols(titles, 52);
  for (size_t index = 0; index < names.size(); ++index) {
    const Durations durations(scope, names[index]);
    if (durations.empty()) continue;
    write_panel(out, {"", "Durations of " + titles[index]},
                [&] { durations.write_histogram(out); });
  }
}

void write_kernels(Markup& out, const Scope& scope) {
  ResultTable kernels = find_report("kernels")->make(scope);
  if (kernels.row_count() == 0) return;
  // Cards show every figure, for which a row has no room.
  if (kernels.layout == ResultTable::Layout::kCards) {
    kernels.layout = ResultTable::Layout::kRows;
    for (Field& field : kernels.fields) {
      const bool is_shown = field.key == "name" || field.key == "total_ns" ||
                            field.key == "limiter" || field.key.ends_with("occupancy_percent") ||
                            field.key == "verdict";
      field.priority = is_shown ? Priority::kHigh : Priority::kDataOnly;
    }
  }
  write_panel(out, {"kernels", "Kernels and their occupancy", true},
              [&] { write_table(out, kernels, {kMostKernels}); });
  std::vector<KeyedRow> measured = keyed_rows(kernels);
  std::erase_if(measured, std::not_fn(is_on_roofline));
  if (!measured.empty())
    write_panel(out, {"roofline", "Roofline", true}, [&] { draw_roofline(out, measured); });
  write_histograms(out, scope, kernels);
}

}  // namespace

Needs report_needs() {
  using view::both;
  return both(both(summary_needs(), diagnosis_needs()),
              both(find_report("kernels")->needs, {.streams = true}));
}

std::string make_html_report(const Scope& scope, std::span<const InputInfo> files) {
  const Overview overview(scope, files);
  const ResultTable diagnosis = diagnosis_table(scope, diagnose(scope));
  Markup out(Markup::For::kFile);
  out.element("main", {{"class", "board"}}, [&] {
    overview.write_head(out);
    overview.write_charts(out);
    write_panel(out, {"findings", diagnosis.title, true},
                [&] { write_findings(out, diagnosis, kMostFindings); });
    write_pictures(out, scope, overview.typical_step(), diagnosis);
    overview.write_tables(out);
    write_kernels(out, scope);
    write_networks(out, network_report(scope), kNetworkLimits);
    out.element("footer", {{"class", "remark wide"}}, "Made by kernlane");
  });
  const std::string style = fmt::format("{}{}{}", theme_css(), board_css(), charts_css());
  return html_document(
      std::filesystem::path(files.front().path).filename().string() + " · kernlane", style, out);
}

}  // namespace kernlane::pages
