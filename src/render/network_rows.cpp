#include "render/network_rows.h"

#include <fmt/core.h>

#include <map>
#include <sstream>

namespace kernlane {
namespace {

std::string title_of(const KeyedRow& layer) {
  const std::string runtime = layer.text("runtime");
  return fmt::format("Network {} of process {}{} in {}", layer.text("network"),
                     layer.text("process"), runtime == "0" ? "" : ", runtime " + runtime,
                     layer.text("origin"));
}

}  // namespace

double NetworkRows::hottest_percent() const {
  double hottest = 0;
  for (const KeyedRow& layer : layers)
    hottest = std::max(hottest, layer.real("percent").value_or(0));
  return hottest;
}

std::vector<NetworkRows::Connection> NetworkRows::connections() const {
  std::map<std::string, size_t> places;
  for (size_t place = 0; const KeyedRow& layer : layers) places[layer.text("guid")] = place++;
  std::vector<Connection> found;
  for (size_t place = 0; place < layers.size(); ++place) {
    std::istringstream outputs(layers[place].text("output_guids"));
    for (std::string guid; outputs >> guid;) {
      if (const auto next = places.find(guid); next != places.end())
        found.emplace_back(place, next->second);
    }
  }
  return found;
}

std::vector<NetworkRows> split_networks(const ResultTable& table) {
  std::vector<NetworkRows> networks;
  for (KeyedRow& layer : keyed_rows(table)) {
    std::string title = title_of(layer);
    if (networks.empty() || networks.back().title != title) networks.push_back({std::move(title)});
    networks.back().layers.push_back(std::move(layer));
  }
  return networks;
}

}  // namespace kernlane
