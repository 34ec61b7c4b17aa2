#pragma once

// What charts share: scales, axes and legends.

#include <span>
#include <string>
#include <vector>

#include "render/html_markup.h"
#include "result/table.h"

namespace kernlane {

struct Tick {
  double at;  // From 0 to 1.
  std::string label;
};

struct Scale {
  double low = 0;
  double high = 1;
  bool is_logarithmic = false;

  // From 0 at `low` to 1 at `high`.
  double operator()(double value) const;
  double value_at(double fraction) const;
  // At round values, and at most about `most`.
  std::vector<Tick> ticks(Unit unit, int most) const;
};

// From 0 to 1, rightward and upward.
struct Point {
  double x;
  double y;
};

// Draws in an area whose width is the page's to choose: x is written in percent, and y in pixels.
// Labels lie outside it, in the margins that the style sheet gives the chart's `kind`.
class Plot {
 public:
  Plot(Markup& out, double height) : out_(out), height_(height) {}

  void frame(std::string_view kind, std::string_view description, const Markup::Body& body) const;
  void x_axis(std::span<const Tick> ticks, std::string_view title = {}) const;
  void y_axis(std::span<const Tick> ticks, std::string_view title = {}) const;

  void box(Point lower_left, Point upper_right, std::string_view style) const;
  void line(Point from, Point to, std::string_view style) const;
  void dot(Point at, double radius, std::string_view style) const;
  // Moved by some pixels, rightward and downward.
  void label(Point at, Point shift, std::string_view style, std::string_view text) const;
  // Shapes that have a tooltip and, in the viewer, may lead somewhere.
  void mark(std::string_view tip, std::string_view place, const Markup::Body& body) const;

 private:
  double pixels(double y) const { return (1 - y) * height_; }

  Markup& out_;
  double height_;
};

std::string in_percent(double fraction);

struct LegendEntry {
  std::string style;
  std::string label;
};
void write_legend(Markup& out, std::span<const LegendEntry> entries);

}  // namespace kernlane
