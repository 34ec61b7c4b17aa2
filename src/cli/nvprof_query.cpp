#include "cli/nvprof_query.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/nvprof_log.h"
#include "counters/translations.h"
#include "record/launcher/probe.h"

namespace kernlane::cli {
namespace {

// A blank one if there is no GPU, since the names are the same for all.
std::vector<std::string> device_lines(const nvprof::Flags& flags) {
  const record::GpuList found = record::find_driver() ? record::list_gpus() : record::GpuList{};
  if (found.gpus.empty()) return {""};
  for (const uint32_t device : flags.devices) {
    if (device >= found.gpus.size())
      throw UsageError(
          fmt::format("--devices names {}, but the last GPU is {}", device, found.gpus.size() - 1));
  }
  std::vector<std::string> lines;
  for (uint32_t device = 0; device < found.gpus.size(); ++device) {
    if (flags.devices.empty() || std::ranges::count(flags.devices, device) != 0)
      lines.push_back(fmt::format("Device {} ({}):", device, found.gpus[device].name));
  }
  return lines;
}

void print_list(std::string_view what, std::span<const counters::Translation> names,
                std::span<const std::string> devices, nvprof::Page& page) {
  page.line(fmt::format("Available {}:", what));
  page.line(fmt::format("{:>32}   Description", "Name"));
  for (const std::string& device : devices) {
    if (!device.empty()) page.line(device);
    for (const counters::Translation& name : names) {
      page.line(fmt::format("{:>32}:  {}", name.name, name.description));
      page.line();
    }
  }
}

}  // namespace

int print_available(const nvprof::Flags& flags) {
  const std::vector<std::string> devices = device_lines(flags);
  nvprof::Flags routed = flags;
  if (flags.log_pattern == "%2") routed.log_pattern = "%1";
  NvprofLog log(routed);
  log.turn_to(static_cast<uint32_t>(getpid()));
  log.print(std::nullopt, [&](nvprof::Page& page) {
    if (flags.queries_events) print_list("Events", counters::event_translations(), devices, page);
    if (flags.queries_metrics)
      print_list("Metrics", counters::metric_translations(), devices, page);
  });
  log.commit();
  return 0;
}

}  // namespace kernlane::cli
