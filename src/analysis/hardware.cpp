#include "analysis/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/blobs.h"
#include "model/event_tables.h"
#include "model/names.h"

namespace kernlane {
namespace {

using activity::Device;
using activity::NvLink;
using activity::Pcie;

using OrdinalsByUuid = std::map<std::pair<SourceId, std::string_view>, uint32_t>;

ProcessId owner_of(const Trace& trace, const Batch& devices, size_t row) {
  const auto pid = static_cast<uint32_t>(devices.integers("processId")[row]);
  for (const ProcessId process : IdRange<ProcessId>(pid != 0 ? trace.processes.size() : 0)) {
    if (trace.processes.source[process] == devices.source && trace.processes.pid[process] == pid)
      return process;
  }
  return trace.sources[devices.source.value].process;
}

LinkEnd gpu_end(uint32_t ordinal) { return {ordinal, fmt::format("GPU {}", ordinal), {}}; }

LinkEnd nvlink_end(const OrdinalsByUuid& ordinals, SourceId source, uint32_t type,
                   std::string_view id) {
  constexpr uint32_t kGpu = 1;
  constexpr uint32_t kCpuUnit = 2;
  if (type == kCpuUnit) return {{}, fmt::format("CPU {}", blob_u32(id)), {}};
  if (type != kGpu) return {{}, "unknown", {}};
  const auto found = ordinals.find({source, id});
  return found != ordinals.end() ? gpu_end(found->second) : LinkEnd{{}, decode_uuid(id), {}};
}

Interconnect describe(const OrdinalsByUuid& ordinals, SourceId source, const NvLink& row) {
  static constexpr std::array<std::string_view, 4> kFeatures = {
      "peer access", "system memory access", "peer atomics", "system memory atomics"};
  Interconnect link{.kind = Interconnect::Kind::kNvLink,
                    .from = nvlink_end(ordinals, source, row.typeDev0, row.idDev0),
                    .to = nvlink_end(ordinals, source, row.typeDev1, row.idDev1),
                    .generation = row.nvlinkVersion,
                    .width = row.physicalNvLinkCount,
                    .bytes_per_second = static_cast<double>(row.bandwidth) * 1000};
  link.from.ports = fmt::to_string(fmt::join(decode_ports(row.portDev0, link.width), " "));
  link.to.ports = fmt::to_string(fmt::join(decode_ports(row.portDev1, link.width), " "));
  std::vector<std::string_view> features;
  for (size_t bit = 0; bit < kFeatures.size(); ++bit) {
    if (((row.flag >> (bit + 1)) & 1U) != 0) features.push_back(kFeatures[bit]);
  }
  if (row.nvswitchConnected != 0) features.emplace_back("through NVSwitch");
  link.features = fmt::to_string(fmt::join(features, ", "));
  return link;
}

Interconnect describe(const Pcie& row) {
  const auto bus_name = [&](uint32_t bus) {
    return fmt::format("bus {:04x}:{:02x}", row.domain, bus);
  };
  // Lanes carry 8 bits in 10 up to generation 2, and 128 in 130 after it.
  const double efficiency = row.pcieGeneration <= 2 ? 0.8 : 128.0 / 130;
  Interconnect link{.kind = Interconnect::Kind::kPcie,
                    .from = gpu_end(blob_u32(row.id)),
                    .to = {{}, bus_name(row.upstreamBus), {}},
                    .generation = row.pcieGeneration,
                    .width = row.linkWidth,
                    .bytes_per_second = row.linkRate * 1e6 / 8 * row.linkWidth * efficiency};
  if (row.type != 0) {
    const PcieBridge bridge = decode_pcie_bridge(row.attr);
    link.from = {{}, bus_name(bridge.secondary_bus), {}};
    link.features = fmt::format("bridge {:04x}:{:04x}", bridge.vendor_id, bridge.device_id);
  }
  return link;
}

}  // namespace

std::vector<Gpu> list_gpus(const Scope& scope) {
  const Trace& trace = scope.trace;
  std::map<std::pair<ProcessId, uint32_t>, Gpu> gpus;
  for (const DeviceId device : trace.devices.ids()) {
    const ProcessId process = trace.devices.process[device];
    if (scope.has_process(process) && scope.has_device(device)) {
      gpus[{process, trace.devices.ordinal[device]}].id = device;
    }
  }
  for (const Batch& batch : trace.details) {
    if (!is_one_of<Device, event::Gpu>(*batch.schema)) continue;
    const Rows<Device> records(batch);
    for (size_t row = 0; row < batch.rows; ++row) {
      const auto gpu = gpus.find({owner_of(trace, batch, row), records[row].id});
      if (gpu != gpus.end()) gpu->second = {gpu->second.id, records[row], &batch, row, {}};
    }
  }
  trace.for_each_detail<activity::DeviceAttribute>(
      [&](SourceId source, const activity::DeviceAttribute& row) {
        const auto gpu = gpus.find({trace.sources[source.value].process, row.deviceId});
        if (gpu == gpus.end()) return;
        // The driver's attributes are 32-bit integers, and the rest of the blob may be garbage.
        const bool of_driver = (row.flags & 1U) != 0;
        gpu->second.attributes.push_back({device_attribute_name(of_driver, blob_u32(row.attribute)),
                                          of_driver ? static_cast<int32_t>(blob_u32(row.value))
                                                    : static_cast<int64_t>(blob_u64(row.value))});
      });
  std::vector<Gpu> list;
  list.reserve(gpus.size());
  for (auto& entry : gpus) list.push_back(std::move(entry.second));
  return list;
}

std::vector<Interconnect> list_interconnects(const Scope& scope) {
  const Trace& trace = scope.trace;
  OrdinalsByUuid ordinals;
  trace.for_each_detail<Device>(
      [&](SourceId source, const Device& row) { ordinals[{source, row.uuid}] = row.id; });
  std::vector<Interconnect> links;
  const auto add = [&](SourceId source, Interconnect link) {
    link.process = trace.sources[source.value].process;
    if (scope.has_process(link.process)) links.push_back(std::move(link));
  };
  trace.for_each_detail<NvLink>(
      [&](SourceId source, const NvLink& row) { add(source, describe(ordinals, source, row)); });
  trace.for_each_detail<Pcie>(
      [&](SourceId source, const Pcie& row) { add(source, describe(row)); });
  std::ranges::stable_sort(links, {}, &Interconnect::process);
  return links;
}

}  // namespace kernlane
