// Kernels under the roofs of their GPUs, on logarithmic axes.

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "render/shorten.h"
#include "render/svg/charts.h"
#include "render/svg/plot.h"

namespace kernlane {
namespace {

constexpr size_t kMostKernels = 12;
constexpr size_t kMostRoofs = 3;

// Whether a logarithmic axis has room for it.
bool is_drawable(std::optional<double> value) { return value > 1e-12 && value < 1e18; }

// Whole decades around the values.
Scale scale_around(std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  return {std::pow(10, std::floor(std::log10(least / 2))),
          std::pow(10, std::ceil(std::log10(most * 2))), true};
}

// A kernel for each model and precision whose peaks are known.
std::vector<const KeyedRow*> find_roofs(std::span<const KeyedRow> kernels) {
  std::map<std::string, const KeyedRow*> known;
  std::vector<const KeyedRow*> roofs;
  for (const KeyedRow& kernel : kernels) {
    if (is_drawable(kernel.real("ridge_flops_per_byte")) &&
        is_drawable(kernel.real("peak_gflops_per_second")) && roofs.size() < kMostRoofs &&
        known.emplace(kernel.text("model") + kernel.text("precision"), &kernel).second)
      roofs.push_back(&kernel);
  }
  return roofs;
}

void draw_roof(const Plot& plot, const KeyedRow& kernel, const Scale& intensity,
               const Scale& rate) {
  const double peak = *kernel.real("peak_gflops_per_second");
  const double ridge = *kernel.real("ridge_flops_per_byte");
  const double slope = peak / ridge;
  const double entry = std::max(intensity.low, rate.low / slope);
  const Point foot{intensity(entry), rate(entry * slope)};
  const Point corner{intensity(ridge), rate(peak)};
  plot.line(foot, corner, "roof");
  plot.line(corner, {1, corner.y}, "roof");
  plot.label({1, corner.y}, {-4, -6}, "tick end",
             fmt::format("{} peak, {} Gflop/s", kernel.text("precision"),
                         kernel.shown("peak_gflops_per_second")));
  plot.label({(foot.x + (3 * corner.x)) / 4, (foot.y + (3 * corner.y)) / 4}, {-10, -6}, "tick end",
             "DRAM, " + kernel.shown("peak_bytes_per_second"));
}

std::string tip_of(const KeyedRow& kernel, std::string_view name) {
  std::string tip = fmt::format("{}: {} Gflop/s at {} flops a byte", name,
                                kernel.shown("gflops_per_second"), kernel.shown("flops_per_byte"));
  if (kernel.real("roof_percent"))
    tip += fmt::format(", {} of the {} roof", kernel.shown("roof_percent"), kernel.text("roof"));
  return tip;
}

}  // namespace

bool is_on_roofline(const KeyedRow& kernel) {
  return is_drawable(kernel.real("flops_per_byte")) &&
         is_drawable(kernel.real("gflops_per_second"));
}

void draw_roofline(Markup& out, std::span<const KeyedRow> kernels) {
  kernels = kernels.first(std::min(kMostKernels, kernels.size()));
  const std::vector<const KeyedRow*> roofs = find_roofs(kernels);
  std::vector<double> intensities;
  std::vector<double> rates;
  std::vector<std::string> names;
  for (const KeyedRow& kernel : kernels) {
    intensities.push_back(*kernel.real("flops_per_byte"));
    rates.push_back(*kernel.real("gflops_per_second"));
    names.push_back(kernel.shown("name"));
  }
  for (const KeyedRow* roof : roofs) {
    const double ridge = *roof->real("ridge_flops_per_byte");
    intensities.insert(intensities.end(), {ridge / 10, ridge * 2});
    const double peak = *roof->real("peak_gflops_per_second");
    rates.insert(rates.end(), {peak / 10, peak});
  }
  names = short_symbols(names, 40);
  const Scale intensity = scale_around(intensities);
  const Scale rate = scale_around(rates);

  const Plot plot(out, 190);
  std::vector<LegendEntry> legend;
  plot.frame("roofline", "Arithmetic rate against arithmetic intensity", [&] {
    plot.y_axis(rate.ticks(Unit::kReal, 6), "Gflop/s");
    plot.x_axis(intensity.ticks(Unit::kReal, 7), "Flops for each byte of DRAM");
    for (const KeyedRow* roof : roofs) draw_roof(plot, *roof, intensity, rate);
    for (size_t index = 0; index < kernels.size(); ++index) {
      const Point at{intensity(intensities[index]), rate(rates[index])};
      const std::string number = std::to_string(index + 1);
      plot.mark(tip_of(kernels[index], names[index]), "", [&] {
        plot.dot(at, kernels.size() > 1 ? 9 : 6, "compute point");
        if (kernels.size() > 1) plot.label(at, {0, 4}, "middle on-compute", number);
      });
      legend.push_back({"plain", fmt::format("{}. {}", number, names[index])});
    }
  });
  if (legend.size() > 1) write_legend(out, legend);
}

}  // namespace kernlane
