// The reports on the hardware.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hardware.h"
#include "analysis/reports.h"
#include "base/units.h"
#include "model/blobs.h"

namespace kernlane {
namespace {

using activity::Device;

constexpr std::string_view kNoDevices = "The trace describes no GPU.";

// CUPTI gives clocks in kHz and bandwidth in kB/s.
void add_record_cells(ResultTable& table, const Gpu& described) {
  if (!described.record) return table.add_cells({{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}});
  const Device& gpu = *described.record;
  const auto scaled = [](uint64_t value, double factor) {
    return value == 0 ? Cell{} : Cell{static_cast<double>(value) * factor};
  };
  const bool tells_ecc = described.batch->schema == &Device::schema;
  table.add_cells(
      {gpu.computeCapabilityMajor == 0 ? Cell{}
                                       : table.keep(fmt::format("{}.{}", gpu.computeCapabilityMajor,
                                                                gpu.computeCapabilityMinor)),
       unless_zero(gpu.numMultiprocessors), scaled(gpu.coreClockRate, 1e-3),
       unless_zero(static_cast<int64_t>(gpu.globalMemorySize)),
       scaled(gpu.globalMemoryBandwidth, 1000), unless_zero(gpu.l2CacheSize),
       unless_zero(gpu.maxSharedMemoryPerMultiprocessor),
       unless_zero(gpu.maxRegistersPerMultiprocessor), unless_zero(gpu.numMemcpyEngines),
       tells_ecc ? Cell{gpu.eccEnabled != 0 ? "on" : "off"} : Cell{},
       table.keep(decode_uuid(gpu.uuid))});
}

std::string describe_links(const Trace& trace, DeviceId device,
                           const std::vector<Interconnect>& links, Interconnect::Kind kind) {
  const uint32_t ordinal = trace.devices.ordinal[device];
  std::vector<std::string> parts;
  for (const Interconnect& link :
       std::ranges::equal_range(links, trace.devices.process[device], {}, &Interconnect::process)) {
    if (link.kind != kind || (link.from.ordinal != ordinal && link.to.ordinal != ordinal)) continue;
    const std::string& other = (link.from.ordinal == ordinal ? link.to : link.from).name;
    const std::string speed =
        link.bytes_per_second > 0 ? ", " + format_bandwidth(link.bytes_per_second) : "";
    parts.push_back(
        kind == Interconnect::Kind::kNvLink
            ? fmt::format("{} (NVLink {} x{}{})", other, link.generation, link.width, speed)
            : fmt::format("{} (PCIe {} x{}{})", other, link.generation, link.width, speed));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// The whole numbers of the device record, under CUPTI's names.
std::vector<Attribute> record_attributes(const Gpu& gpu) {
  std::vector<Attribute> attributes;
  if (gpu.batch == nullptr) return attributes;
  const bool zero_is_unknown = gpu.batch->schema != &Device::schema;
  for (const BatchColumn& column : gpu.batch->columns) {
    const std::string& name = column.info.name;
    if (column.info.storage != Storage::kInteger || name == "_id_" || name == "id" ||
        name == "name" || name == "processId")
      continue;
    if (column.values[gpu.row] != 0 || !zero_is_unknown)
      attributes.push_back({name, column.values[gpu.row]});
  }
  return attributes;
}

}  // namespace

ResultTable devices_report(const Scope& scope) {
  const Trace& trace = scope.trace;
  ResultTable table;
  table.layout = ResultTable::Layout::kCards;
  table.empty_reason = kNoDevices;
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"device", "GPU", Unit::kId},
                    {"name", "Name"},
                    {"label", "Label"},
                    {"compute_capability", "Compute capability"},
                    {"multiprocessors", "SMs", Unit::kCount},
                    {"clock_mhz", "Clock (MHz)", Unit::kNumber},
                    {"memory_bytes", "Memory", Unit::kBytes},
                    {"memory_bytes_per_second", "Memory bandwidth", Unit::kBandwidth},
                    {"l2_bytes", "L2 cache", Unit::kBytes},
                    {"shared_bytes_per_sm", "Shared memory per SM", Unit::kBytes},
                    {"registers_per_sm", "Registers per SM", Unit::kCount},
                    {"copy_engines", "Copy engines", Unit::kCount},
                    {"ecc", "ECC"},
                    {"uuid", "UUID"},
                    {"pcie", "PCIe"},
                    {"nvlink", "NVLink"},
                    {"attributes", "Attributes"}});
  const std::vector<Interconnect> links = list_interconnects(scope);
  for (const Gpu& gpu : list_gpus(scope)) {
    if (!scope.has_name(trace.devices.name[gpu.id])) continue;
    std::vector<std::string> attributes;
    attributes.reserve(gpu.attributes.size());
    for (const Attribute& attribute : gpu.attributes)
      attributes.push_back(fmt::format("{}={}", attribute.name, attribute.value));
    table.add_cells({scope.pid(trace.devices.process[gpu.id]),
                     scope.origin(trace.devices.process[gpu.id]), scope.ordinal(gpu.id),
                     scope.text(trace.devices.name[gpu.id]),
                     scope.text(trace.devices.label[gpu.id])});
    add_record_cells(table, gpu);
    table.add_cells({table.keep(describe_links(trace, gpu.id, links, Interconnect::Kind::kPcie)),
                     table.keep(describe_links(trace, gpu.id, links, Interconnect::Kind::kNvLink)),
                     table.keep(fmt::to_string(fmt::join(attributes, "; ")))});
  }
  return table;
}

ResultTable device_attributes_report(const Scope& scope) {
  ResultTable table;
  table.empty_reason = kNoDevices;
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"device", "GPU", Unit::kId},
                    {"name", "Name", Unit::kLabel},
                    {"value", "Value", Unit::kCount}});
  for (const Gpu& gpu : list_gpus(scope)) {
    for (const std::vector<Attribute>& attributes : {record_attributes(gpu), gpu.attributes}) {
      for (const Attribute& attribute : attributes) {
        if (!scope.has_name(attribute.name)) continue;
        table.add_cells({scope.pid(scope.trace.devices.process[gpu.id]),
                         scope.origin(scope.trace.devices.process[gpu.id]), scope.ordinal(gpu.id),
                         table.keep(attribute.name), attribute.value});
      }
    }
  }
  return table;
}

ResultTable interconnects_report(const Scope& scope) {
  ResultTable table;
  table.empty_reason = "The trace has no NVLink or PCIe records.";
  table.add_fields({process_field(scope),
                    origin_field(scope),
                    {"kind", "Kind"},
                    {"from", "From"},
                    {"to", "To"},
                    {"generation", "Gen", Unit::kId},
                    {"width", "Width", Unit::kId},
                    {"bytes_per_second", "Bandwidth", Unit::kBandwidth},
                    {"from_ports", "From ports", Unit::kText, Priority::kLow},
                    {"to_ports", "To ports", Unit::kText, Priority::kLow},
                    {"features", "Features", Unit::kProse}});
  const std::vector<uint32_t>& devices = scope.question.filter.devices;
  for (const Interconnect& link : list_interconnects(scope)) {
    const auto is_an_end = [&](uint32_t ordinal) {
      return link.from.ordinal == ordinal || link.to.ordinal == ordinal;
    };
    if (!devices.empty() && std::ranges::none_of(devices, is_an_end)) continue;
    table.add_cells(
        {scope.pid(link.process), scope.origin(link.process),
         link.kind == Interconnect::Kind::kNvLink ? "NVLink" : "PCIe", table.keep(link.from.name),
         table.keep(link.to.name), unless_zero(link.generation), unless_zero(link.width),
         link.bytes_per_second > 0 ? Cell{link.bytes_per_second} : Cell{},
         table.keep(link.from.ports), table.keep(link.to.ports), table.keep(link.features)});
  }
  return table;
}

}  // namespace kernlane
