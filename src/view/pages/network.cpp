#include <fmt/core.h>

#include "base/units.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"
#include "view/pages/pages.h"

namespace kernlane::pages {
namespace {

constexpr size_t kSlowestLayers = 15;

ResultTable slowest_of(std::vector<KeyedRow> layers) {
  std::ranges::stable_sort(layers, std::greater{},
                           [](const KeyedRow& layer) { return layer.whole("total_ns"); });
  ResultTable table;
  table.add_fields({{"layer", "Layer", Unit::kLabel},
                    {"percent", "Share", Unit::kShare},
                    {"avg_ns", "Avg", Unit::kNanos},
                    {"calls", "Calls", Unit::kCount},
                    {"backend", "Backend", Unit::kText, Priority::kHigh}});
  for (const KeyedRow& layer : layers) {
    for (const Field& field : table.fields) table.add_cells({layer.cell(field.key)});
  }
  return table;
}

std::string place_of_layer(const KeyedRow& layer) {
  return layer.whole("calls") == 0 ? "" : named_place("kernel", layer.text("layer"));
}

void write_network(Markup& out, NetworkRows& network, size_t most_layers) {
  const ResultTable slowest = slowest_of(network.layers);
  write_panel(out, {"", network.title}, [&] {
    write_legend(out, {{{"heat", fmt::format("Share of the time, from 0 to {:.1f}%",
                                             network.hottest_percent())}}});
    if (network.layers.size() > most_layers) {
      write_note(out,
                 fmt::format("The first {} of {} layers. `kernlane report network --format dot` "
                             "draws them all.",
                             most_layers, network.layers.size()));
      network.layers.erase(network.layers.begin() + static_cast<ptrdiff_t>(most_layers),
                           network.layers.end());
    }
    draw_network(out, network);
  });
  write_panel(out, {"", "Its slowest layers", false, "layers"}, [&] {
    write_table(out, slowest, {.most_rows = kSlowestLayers, .place_of = place_of_layer});
  });
}

}  // namespace

void write_networks(Markup& out, const ResultTable& network, NetworkLimits limits) {
  std::vector<NetworkRows> networks = split_networks(network);
  size_t drawn = 0;
  for (; drawn < std::min(networks.size(), limits.networks) && limits.layers != 0; ++drawn) {
    out.element("div", {{"class", "pair wide"}},
                [&] { write_network(out, networks[drawn], limits.layers); });
    limits.layers -= networks[drawn].layers.size();
  }
  if (drawn < networks.size())
    write_note(out, count_of(static_cast<int64_t>(networks.size() - drawn), "more network"));
}

}  // namespace kernlane::pages
