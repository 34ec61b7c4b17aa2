#pragma once

#include <span>
#include <utility>
#include <vector>

namespace kernlane {

// A directed graph in rows, as Sugiyama lays it out: each node lies below its inputs, and an edge
// that passes a row has a place of its own there, so that it runs between the nodes.
struct GraphLayout {
  struct Place {
    double x = 0;  // Of its middle, in widths of a node with its margins.
    size_t row = 0;
  };

  std::vector<Place> nodes;
  std::vector<std::vector<Place>> edges;  // From the producer's place to the consumer's.
  double width = 0;
  size_t rows = 0;
};

// Nodes are numbered after their inputs. An edge that leads backward is drawn but moves no node.
GraphLayout lay_out_graph(size_t nodes, std::span<const std::pair<size_t, size_t>> edges);

}  // namespace kernlane
