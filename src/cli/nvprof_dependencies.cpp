#include "cli/nvprof_dependencies.h"

#include <array>

#include "analysis/causes/critical_path.h"
#include "model/build_trace.h"

namespace kernlane::cli {

void print_dependency_analysis(const RecordSupply& supply, const nvprof::Flags& flags,
                               std::optional<uint32_t> pid, nvprof::Page& page) {
  using nvprof::Measure;
  Question question{.mangled = !flags.demangles};
  if (pid) question.filter.processes = {std::to_string(*pid)};
  Trace trace = build_trace(supply, Scope::needs_of(question, causal::Graph::needs()));
  const Scope scope(trace, question);
  const causal::Graph graph(scope);
  std::vector<causal::PathPart> parts =
      find_critical_path(graph, causal::HostActivity(scope)).parts;
  std::erase_if(parts, [](const auto& part) { return part.kind == causal::kOutsideKind; });
  double span = 0;
  for (const causal::PathPart& part : parts) span += static_cast<double>(part.critical);

  page.line();
  page.banner("Dependency Analysis:");
  for (const std::string& doubt : describe_missing_edges(graph)) page.warn(doubt);
  constexpr auto kHeadings =
      std::to_array<nvprof::Heading>({{"Critical path(%)", 16, Measure::kPercent},
                                      {"Critical path", 13, Measure::kTime},
                                      {"Waiting time", 12, Measure::kTime},
                                      {"Name"}});
  page.table(kHeadings, parts.size(), [&](size_t row, nvprof::Page::Cells& cells) {
    const causal::PathPart& part = parts[row];
    cells = {{.quantity = {Measure::kPercent,
                           100 * static_cast<double>(part.critical) / std::max(span, 1.0)}},
             measured_cell(Measure::kTime, part.critical),
             measured_cell(Measure::kTime, part.waiting),
             nvprof::text_cell(part.name)};
  });
}

}  // namespace kernlane::cli
