#include "render/svg/plot.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/units.h"

namespace kernlane {
namespace {

// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// Neighbouring ticks can differ in a late digit, so none is rounded away.
std::string tick_label(double value, Unit unit) {
  if (value == 0) return "0";
  if (unit != Unit::kNanos)
    return value >= 1 && value < 1e15 && value == std::round(value)
               ? format_count(std::llround(value))
               : fmt::format("{:g}", value);
  constexpr std::array kUnits = {"ns", "µs", "ms", "s"};
  size_t index = 0;
  for (; value >= 1000 && index + 1 < kUnits.size(); ++index) value /= 1000;
  return fmt::format("{:.12g} {}", value, kUnits[index]);
}

std::vector<double> linear_values(const Scale& scale, int most) {
  const double step = std::max(1.0, round_step((scale.high - scale.low) / most));
  const double first = std::ceil(scale.low / step);
  std::vector<double> values;
  for (int index = 0; index <= most && (first + index) * step <= scale.high; ++index)
    values.push_back((first + index) * step);
  return values;
}

std::vector<double> logarithmic_values(const Scale& scale, int most) {
  const double decades = std::log10(scale.high / scale.low);
  const auto stride = static_cast<int>(std::ceil(decades / most));
  const std::vector<double> factors =
      3 * decades <= most + 1 ? std::vector<double>{1, 2, 5} : std::vector<double>{1};
  std::vector<double> values;
  for (auto power = static_cast<int>(std::floor(std::log10(scale.low)));
       std::pow(10, power) <= scale.high; power += stride) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, power);
      if (value >= scale.low && value <= scale.high) values.push_back(value);
    }
  }
  return values;
}

}  // namespace

double Scale::operator()(double value) const {
  if (high <= low) return 0;
  const double inside = std::clamp(value, low, high);
  return is_logarithmic ? std::log(inside / low) / std::log(high / low)
                        : (inside - low) / (high - low);
}

double Scale::value_at(double fraction) const {
  return is_logarithmic ? low * std::pow(high / low, fraction) : low + ((high - low) * fraction);
}

std::vector<Tick> Scale::ticks(Unit unit, int most) const {
  std::vector<Tick> ticks;
  if (high <= low) return ticks;
  for (const double value :
       is_logarithmic ? logarithmic_values(*this, most) : linear_values(*this, most))
    ticks.push_back({(*this)(value), tick_label(value, unit)});
  return ticks;
}

std::string in_percent(double fraction) { return fmt::format("{:.2f}%", 100 * fraction); }

void Plot::frame(std::string_view kind, std::string_view description,
                 const Markup::Body& body) const {
  out_.element("div", {{"class", fmt::format("chart {}", kind)}}, [&] {
    out_.element(
        "svg",
        {{"width", "100%"}, {"height", height_}, {"role", "group"}, {"aria-label", description}},
        body);
  });
}

void Plot::x_axis(std::span<const Tick> ticks, std::string_view title) const {
  for (const Tick& tick : ticks) {
    line({tick.at, 0}, {tick.at, 1}, "rule upright");
    label({tick.at, 0}, {0, 16}, "tick middle", tick.label);
  }
  line({0, 0}, {1, 0}, "axis");
  if (!title.empty()) label({0.5, 0}, {0, 33}, "tick middle", title);
}

void Plot::y_axis(std::span<const Tick> ticks, std::string_view title) const {
  for (const Tick& tick : ticks) {
    line({0, tick.at}, {1, tick.at}, "rule");
    label({0, tick.at}, {-8, 4}, "tick end", tick.label);
  }
  if (!title.empty()) label({0, 1}, {-8, -12}, "tick end", title);
}

void Plot::box(Point lower_left, Point upper_right, std::string_view style) const {
  out_.element("rect", {{"class", style},
                        {"x", in_percent(lower_left.x)},
                        {"y", pixels(upper_right.y)},
                        {"width", in_percent(std::max(0.0, upper_right.x - lower_left.x))},
                        {"height", std::max(0.0, upper_right.y - lower_left.y) * height_}});
}

void Plot::line(Point from, Point to, std::string_view style) const {
  out_.element("line", {{"class", style},
                        {"x1", in_percent(from.x)},
                        {"y1", pixels(from.y)},
                        {"x2", in_percent(to.x)},
                        {"y2", pixels(to.y)}});
}

void Plot::dot(Point at, double radius, std::string_view style) const {
  out_.element("circle",
               {{"class", style}, {"cx", in_percent(at.x)}, {"cy", pixels(at.y)}, {"r", radius}});
}

void Plot::label(Point at, Point shift, std::string_view style, std::string_view text) const {
  out_.element(
      "text",
      {{"class", style}, {"x", in_percent(at.x)}, {"dx", shift.x}, {"y", pixels(at.y) + shift.y}},
      text);
}

void Plot::mark(std::string_view tip, std::string_view place, const Markup::Body& body) const {
  out_.link(place, [&] {
    out_.element("g", {{"class", "datum"}}, [&] {
      out_.element("title", {}, tip);
      body();
    });
  });
}

void write_legend(Markup& out, std::span<const LegendEntry> entries) {
  out.element("ul", {{"class", "legend"}}, [&] {
    for (const LegendEntry& entry : entries)
      out.element("li", {{"class", entry.style}}, entry.label);
  });
}

}  // namespace kernlane
