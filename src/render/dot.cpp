// Draws the table of the network report in Graphviz's language.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/text.h"
#include "base/units.h"
#include "render/writers.h"

namespace kernlane {
namespace {

// One row, by the keys of its fields.
class KeyedRow {
 public:
  KeyedRow(const ResultTable& table, size_t row) : table_(table), cells_(table.fields.size()) {
    table.read_row(row, cells_);
  }

  std::string text(std::string_view key) const {
    if (const auto* number = std::get_if<int64_t>(&cell(key))) return std::to_string(*number);
    const auto* words = std::get_if<std::string_view>(&cell(key));
    return words != nullptr ? std::string(*words) : "";
  }

  std::optional<double> real(std::string_view key) const {
    const auto* number = std::get_if<double>(&cell(key));
    return number != nullptr ? std::optional(*number) : std::nullopt;
  }

 private:
  const Cell& cell(std::string_view key) const {
    const auto field = std::ranges::find(table_.fields, key, &Field::key);
    return cells_.at(static_cast<size_t>(field - table_.fields.begin()));
  }

  const ResultTable& table_;
  std::vector<Cell> cells_;
};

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

void draw_network(std::span<const KeyedRow> layers, size_t number, std::string_view title,
                  std::string& text) {
  double hottest = 0;
  std::map<std::string, size_t> places;
  for (size_t place = 0; const KeyedRow& layer : layers) {
    hottest = std::max(hottest, layer.real("percent").value_or(0));
    places[layer.text("guid")] = place++;
  }
  text += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", number, escape(title));
  for (size_t place = 0; place < layers.size(); ++place) {
    const KeyedRow& layer = layers[place];
    text += fmt::format("    n{}_{} [label=\"{}\", fillcolor=\"{}\"];\n", number, place,
                        describe_layer(layer),
                        shade(hottest > 0 ? layer.real("percent").value_or(0) / hottest : 0));
  }
  for (size_t place = 0; place < layers.size(); ++place) {
    std::istringstream outputs(layers[place].text("output_guids"));
    for (std::string guid; outputs >> guid;) {
      if (const auto next = places.find(guid); next != places.end())
        text += fmt::format("    n{0}_{1} -> n{0}_{2};\n", number, place, next->second);
    }
  }
  text += "  }\n";
}

std::string title_of(const KeyedRow& layer) {
  const std::string runtime = layer.text("runtime");
  return fmt::format("Network {} of process {}{} in {}", layer.text("network"),
                     layer.text("process"), runtime == "0" ? "" : ", runtime " + runtime,
                     layer.text("origin"));
}

}  // namespace

void write_dot(const ResultTable& table, Output& output) {
  std::string text =
      "digraph networks {\n"
      "  graph [fontname=\"sans-serif\", color=\"#cccccc\"];\n"
      "  node [fontname=\"sans-serif\", shape=box, style=\"filled,rounded\"];\n";
  std::vector<KeyedRow> network;
  for (size_t row = 0, number = 0; row < table.row_count(); ++row) {
    const std::string title = title_of(network.emplace_back(table, row));
    if (row + 1 < table.row_count() && title_of({table, row + 1}) == title) continue;
    draw_network(network, number++, title, text);
    network.clear();
  }
  output.write(text + "}\n");
}

}  // namespace kernlane
