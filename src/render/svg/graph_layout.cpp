#include "render/svg/graph_layout.h"

#include <algorithm>
#include <cstdint>

namespace kernlane {
namespace {

// A longer edge gets no places on its way, or a dense graph would need very many.
constexpr size_t kMostRowsPassed = 16;
constexpr double kEdgeWidth = 0.15;
constexpr int kSweeps = 2;

// A node, or an edge's place in a row.
struct Vertex {
  GraphLayout::Place place;
  double width = 1;
  std::vector<size_t> above;
  std::vector<size_t> below;
};

class Arranger {
 public:
  Arranger(size_t nodes, std::span<const std::pair<size_t, size_t>> edges) : vertices_(nodes) {
    std::vector<std::pair<size_t, size_t>> sorted(edges.begin(), edges.end());
    std::ranges::sort(sorted);
    choose_rows(sorted);
    for (const auto& [from, to] : edges) routes_.push_back(route(from, to));
    for (size_t index = 0; index < vertices_.size(); ++index) {
      rows_.resize(std::max(rows_.size(), row_of(index) + 1));
      rows_[row_of(index)].push_back(index);
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& row : rows_) settle(row, &Vertex::above);
      std::for_each(rows_.rbegin(), rows_.rend(), [&](auto& row) { settle(row, &Vertex::below); });
    }
    for (auto& row : rows_) settle(row, &Vertex::above);
  }

  GraphLayout finish(size_t nodes) {
    GraphLayout layout{.rows = rows_.size()};
    double left = vertices_.empty() ? 0 : vertices_.front().place.x;
    for (const Vertex& vertex : vertices_)
      left = std::min(left, vertex.place.x - (vertex.width / 2));
    for (Vertex& vertex : vertices_) {
      vertex.place.x -= left;
      layout.width = std::max(layout.width, vertex.place.x + (vertex.width / 2));
      if (layout.nodes.size() < nodes) layout.nodes.push_back(vertex.place);
    }
    for (const std::vector<size_t>& route : routes_) {
      auto& places = layout.edges.emplace_back();
      for (const size_t vertex : route) places.push_back(vertices_[vertex].place);
    }
    return layout;
  }

 private:
  size_t& row_of(size_t vertex) { return vertices_[vertex].place.row; }

  void choose_rows(std::span<const std::pair<size_t, size_t>> sorted) {
    std::vector<size_t> first_use(vertices_.size(), SIZE_MAX);
    for (const auto& [from, to] : sorted) {
      if (from < to) row_of(to) = std::max(row_of(to), row_of(from) + 1);
    }
    for (const auto& [from, to] : sorted) {
      if (from < to) first_use[from] = std::min(first_use[from], row_of(to));
    }
    // Constants belong beside what uses them, and not all in the first row.
    for (size_t node = 0; node < first_use.size(); ++node) {
      if (row_of(node) == 0 && first_use[node] != SIZE_MAX) row_of(node) = first_use[node] - 1;
    }
  }

  std::vector<size_t> route(size_t from, size_t to) {
    if (row_of(to) <= row_of(from) || row_of(to) - row_of(from) > kMostRowsPassed + 1)
      return {from, to};
    std::vector<size_t> steps = {from};
    for (size_t row = row_of(from) + 1; row < row_of(to); ++row) {
      steps.push_back(vertices_.size());
      vertices_.push_back({{0, row}, kEdgeWidth});
    }
    steps.push_back(to);
    for (size_t step = 1; step < steps.size(); ++step) {
      vertices_[steps[step - 1]].below.push_back(steps[step]);
      vertices_[steps[step]].above.push_back(steps[step - 1]);
    }
    return steps;
  }

  // Moves each vertex to the mean of its neighbours, then parts those that overlap. A wide vertex
  // gives way less, which keeps the trunk of a residual network straight.
  void settle(std::vector<size_t>& row, std::vector<size_t> Vertex::* side) {
    for (const size_t index : row) {
      double sum = 0;
      double weight = 0;
      for (const size_t other : vertices_[index].*side) {
        const double pull = vertices_[other].width == 1 ? 1 : 1e-4;
        sum += pull * vertices_[other].place.x;
        weight += pull;
      }
      if (weight > 0) vertices_[index].place.x = sum / weight;
    }
    std::ranges::stable_sort(row, {}, [&](size_t index) { return vertices_[index].place.x; });
    double pushed = 0;
    double weight = 0;
    for (const Vertex* before = nullptr; const size_t index : row) {
      Vertex& vertex = vertices_[index];
      const double wanted = vertex.place.x;
      if (before != nullptr)
        vertex.place.x = std::max(wanted, before->place.x + ((before->width + vertex.width) / 2));
      if (vertex.width == 1) {
        pushed += vertex.place.x - wanted;
        ++weight;
      }
      before = &vertex;
    }
    for (const size_t index : row) vertices_[index].place.x -= pushed / std::max(weight, 1.0);
  }

  std::vector<Vertex> vertices_;
  std::vector<std::vector<size_t>> routes_;
  std::vector<std::vector<size_t>> rows_;
};

}  // namespace

GraphLayout lay_out_graph(size_t nodes, std::span<const std::pair<size_t, size_t>> edges) {
  return Arranger(nodes, edges).finish(nodes);
}

}  // namespace kernlane
