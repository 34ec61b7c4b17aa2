// Reads the GPUs, as each process numbered them, and the names that NVTX gave them and their
// streams.

#include <array>
#include <charconv>

#include "formats/nsys/gpu_metrics.h"
#include "model/core_tables.h"

namespace kernlane::nsys {
namespace {

// One property, by CUPTI's name, which old exports use too, and by that of later exports.
struct Property {
  const char* cupti;
  const char* later;
  int64_t divisor = 1;  // From the later unit to CUPTI's.
};

constexpr std::array<Property, 24> kProperties = {
    {{"globalMemoryBandwidth", "memoryBandwidth", 1000},
     {"globalMemorySize", "totalMemory"},
     {"constantMemorySize", "constantMemory"},
     {"l2CacheSize", "l2CacheSize"},
     {"numThreadsPerWarp", "threadsPerWarp"},
     {"coreClockRate", "clockRate", 1000},
     {"numMemcpyEngines", "asyncEngines"},
     {"numMultiprocessors", "smCount"},
     {"maxIPC", "maxIPC"},
     {"maxWarpsPerMultiprocessor", "maxWarpsPerSm"},
     {"maxBlocksPerMultiprocessor", "maxBlocksPerSm"},
     {"maxSharedMemoryPerMultiprocessor", "maxShmemPerSm"},
     {"maxRegistersPerMultiprocessor", "maxRegistersPerSm"},
     {"maxRegistersPerBlock", "maxRegistersPerBlock"},
     {"maxSharedMemoryPerBlock", "maxShmemPerBlock"},
     {"maxThreadsPerBlock", "maxThreadsPerBlock"},
     {"maxBlockDimX", "maxBlockDimX"},
     {"maxBlockDimY", "maxBlockDimY"},
     {"maxBlockDimZ", "maxBlockDimZ"},
     {"maxGridDimX", "maxGridDimX"},
     {"maxGridDimY", "maxGridDimY"},
     {"maxGridDimZ", "maxGridDimZ"},
     {"computeCapabilityMajor", "computeMajor"},
     {"computeCapabilityMinor", "computeMinor"}}};

struct Gpu {
  std::string name;
  std::string uuid;
  uint32_t cuda_id = kNoNumber;
  std::map<std::string_view, int64_t> properties;
};

// The bytes of "110bc05b-778a-…". Empty if it is no UUID.
std::string parse_uuid(std::string_view text) {
  constexpr size_t kBytes = 16;
  std::string bytes;
  while (text.size() >= 2) {
    uint8_t byte = 0;
    const bool is_pair =
        std::from_chars(text.data(), text.data() + 2, byte, 16).ptr == text.data() + 2;
    if (is_pair) bytes += static_cast<char>(byte);
    text.remove_prefix(is_pair ? 2 : 1);
  }
  return bytes.size() == kBytes ? bytes : "";
}

Picks with_properties(Picks picks, const char* Property::* spelling) {
  for (const Property& property : kProperties)
    picks.emplace_back(property.*spelling, property.cupti);
  return picks;
}

Gpu describe(const Record& row, bool has_later_units) {
  Gpu gpu{std::string(row.text("name")),
          parse_uuid(row.text("uuid")),
          row.word("cuDevice", kNoNumber),
          {}};
  for (const Property& property : kProperties) {
    if (!row.has(property.cupti)) continue;
    gpu.properties[property.cupti] =
        row.integer(property.cupti) / (has_later_units ? property.divisor : 1);
  }
  // The oldest exports give the size in MiB, and a bandwidth that has overflowed.
  constexpr int64_t kMebibyte = int64_t{1} << 20;
  if (const int64_t size = row.integer("globalMemorySize"); size > 0 && size < kMebibyte) {
    gpu.properties["globalMemorySize"] = size * kMebibyte;
    gpu.properties.erase("globalMemoryBandwidth");
  }
  return gpu;
}

class DeviceReader {
 public:
  explicit DeviceReader(Pass& pass) : pass_(pass) {}

  void read() {
    read_gpus();
    read_numberings();
    for (const auto& user : pass_.cuda_users) {
      if (!seen_.contains(user.first)) assume_numbering(user.first);
    }
    for (const auto& [process, devices] : seen_) {
      for (const auto& [ordinal, gpu] : devices) send(process, ordinal, gpu.description);
    }
    read_labels();
  }

  // Each GPU goes to a process that gave it work, or else to the first that saw it.
  std::map<uint32_t, GpuView> views() const {
    std::map<uint32_t, GpuView> views;
    for (const bool must_have_work : {true, false}) {
      for (const auto& [process, devices] : seen_) {
        for (const auto& [ordinal, gpu] : devices) {
          if (!must_have_work || pass_.cuda_users.at(process).contains(ordinal))
            views.try_emplace(gpu.id, GpuView{process, ordinal});
        }
      }
    }
    return views;
  }

 private:
  struct SeenGpu {
    uint32_t id;
    Gpu description;
  };

  void read_gpus() {
    const Picks picks = {"id",
                         {"deviceId", "oldId"},
                         "cuDevice",
                         {"name", Storage::kText},
                         {"uuid", Storage::kText}};
    pass_.tables.for_each(
        "TARGET_INFO_GPU", with_properties(picks, &Property::later),
        [&](const Record& row) { gpus_[row.word("id", row.word("oldId"))] = describe(row, true); });
  }

  void see(int64_t pid, uint32_t ordinal, const SeenGpu& gpu) {
    for (const uint32_t process : pass_.processes.with_pid(pid)) {
      if (pass_.cuda_users.contains(process)) seen_[process][ordinal] = gpu;
    }
  }

  void read_numberings() {
    pass_.tables.for_each(
        "TARGET_INFO_CUDA_GPU",
        with_properties({"pid", "deviceId", {"name", Storage::kText}}, &Property::cupti),
        [&](const Record& row) {
          see(row.integer("pid"), row.word("deviceId"),
              {row.word("deviceId"), describe(row, false)});
        });
    const Picks picks = {"pid", "gpuId", "cudaId", "numMultiprocessors", {"uuid", Storage::kText}};
    pass_.tables.for_each("TARGET_INFO_CUDA_DEVICE", picks, [&](const Record& row) {
      const auto gpu = gpus_.find(row.word("gpuId", kNoNumber));
      if (gpu == gpus_.end()) return;
      // A process may have only a slice of the GPU.
      Gpu slice = gpu->second;
      if (const int64_t count = row.integer("numMultiprocessors"); count > 0)
        slice.properties["numMultiprocessors"] = count;
      if (std::string uuid = parse_uuid(row.text("uuid")); !uuid.empty())
        slice.uuid = std::move(uuid);
      see(row.integer("pid"), row.word("cudaId"), {gpu->first, std::move(slice)});
    });
  }

  // Without a table of the process's own, CUDA numbered the GPUs as it did for Nsight.
  void assume_numbering(uint32_t process) {
    std::set<uint32_t> cuda_ids;
    for (const auto& gpu : gpus_) cuda_ids.insert(gpu.second.cuda_id);
    cuda_ids.erase(kNoNumber);
    const bool has_cuda_ids = cuda_ids.size() == gpus_.size();
    for (const auto& [id, gpu] : gpus_) seen_[process][has_cuda_ids ? gpu.cuda_id : id] = {id, gpu};
  }

  // With only the columns that the export has, so that the others are not shown as 0.
  void send(uint32_t process, uint32_t ordinal, const Gpu& gpu) {
    Batch batch;
    batch.reset(pass_.writer.source(), event::Gpu::schema.name, {});
    batch.rows = 1;
    fill_column(batch, "processId", process);
    fill_column(batch, "id", ordinal);
    fill_column(batch, "name", pass_.strings.of_text(gpu.name).id);
    for (const auto& [column, value] : gpu.properties) fill_column(batch, column, value);
    if (!gpu.uuid.empty()) {
      BatchColumn& uuid = batch.columns.emplace_back();
      uuid.info = {"uuid", Storage::kBlob};
      uuid.push_bytes(gpu.uuid);
    }
    pass_.writer.send(batch);
  }

  void read_labels() {
    const Picks picks = {{"name", Storage::kText}, "processId", "deviceId", "streamId"};
    const auto label = [&](const Record& row, ObjectKind kind, uint32_t process, uint32_t number) {
      pass_.name(kind, process, number, pass_.strings.of_text(row.text("name")));
    };
    pass_.tables.for_each("TARGET_INFO_NVTX_CUDA_DEVICE", picks, [&](const Record& row) {
      const uint32_t ordinal = row.word("deviceId");
      for (const auto& [process, devices] : pass_.cuda_users) {
        if (devices.contains(ordinal)) label(row, ObjectKind::kDevice, process, ordinal);
      }
    });
    pass_.tables.for_each("TARGET_INFO_NVTX_CUDA_STREAM", picks, [&](const Record& row) {
      for (const uint32_t process : pass_.processes.with_pid(row.integer("processId")))
        label(row, ObjectKind::kStream, process, row.word("streamId"));
    });
  }

  Pass& pass_;
  std::map<uint32_t, Gpu> gpus_;                          // By the export's id.
  std::map<uint32_t, std::map<uint32_t, SeenGpu>> seen_;  // By process, and its number for each.
};

}  // namespace

void read_devices(Pass& pass) {
  DeviceReader devices(pass);
  devices.read();
  read_gpu_metrics(pass, devices.views());
}

}  // namespace kernlane::nsys
