#pragma once

#include <string>
#include <utility>
#include <vector>

#include "render/keyed_row.h"

namespace kernlane {

// One network of the network report.
struct NetworkRows {
  using Connection = std::pair<size_t, size_t>;

  std::string title;
  std::vector<KeyedRow> layers;  // Each after its inputs, unless they form a cycle.

  double hottest_percent() const;
  // From producer to consumer, by their places in `layers`.
  std::vector<Connection> connections() const;
};

std::vector<NetworkRows> split_networks(const ResultTable& table);

}  // namespace kernlane
