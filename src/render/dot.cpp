// Draws the table of the network report in Graphviz's language.

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "render/network_rows.h"
#include "render/writers.h"

namespace kernlane {
namespace {

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

// From white to dark orange: one hue, so that it survives colour blindness and grey print.
std::string shade(double heat) {
  const auto blend = [&](double cold, double hot) {
    return static_cast<int>(cold + ((hot - cold) * heat));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", blend(255, 230), blend(255, 97), blend(255, 1));
}

std::string describe_layer(const KeyedRow& layer) {
  std::string label = escape(layer.text("layer"));
  if (const std::string backend = layer.text("backend"); !backend.empty())
    label += "\\n" + escape(backend);
  if (const std::optional<double> average = layer.real("avg_ns"))
    label += fmt::format("\\n{}, {:.1f}%", format_duration(*average), *layer.real("percent"));
  return label;
}

void draw_network(const NetworkRows& network, size_t number, std::string& text) {
  const auto& [title, layers] = network;
  const double hottest = network.hottest_percent();
  text += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", number, escape(title));
  for (size_t place = 0; place < layers.size(); ++place) {
    const KeyedRow& layer = layers[place];
    text += fmt::format("    n{}_{} [label=\"{}\", fillcolor=\"{}\"];\n", number, place,
                        describe_layer(layer),
                        shade(hottest > 0 ? layer.real("percent").value_or(0) / hottest : 0));
  }
  for (const auto& [from, to] : network.connections())
    text += fmt::format("    n{0}_{1} -> n{0}_{2};\n", number, from, to);
  text += "  }\n";
}

}  // namespace

void write_dot(const ResultTable& table, Output& output) {
  std::string text =
      "digraph networks {\n"
      "  graph [fontname=\"sans-serif\", color=\"#cccccc\"];\n"
      "  node [fontname=\"sans-serif\", shape=box, style=\"filled,rounded\"];\n";
  for (size_t number = 0; const NetworkRows& network : split_networks(table))
    draw_network(network, number++, text);
  output.write(text + "}\n");
}

}  // namespace kernlane
