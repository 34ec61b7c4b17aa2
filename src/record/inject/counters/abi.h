#pragma once

// The parameters of CUPTI's profiling calls that need a GPU. A test holds them equal to NVIDIA's
// headers. CUPTI refuses a size that counts the padding at a struct's end.

#include <cstddef>
#include <cstdint>

#include "counters/host_abi.h"

// NOLINTBEGIN(performance-enum-size): these are passed to CUPTI.
namespace kernlane::counters::abi {

struct ProfilerInitialize {
  Head head{sizeof(ProfilerInitialize)};
};

enum class Api : uint32_t { kRangeProfiler, kPcSampling, kSassMetrics, kPmSampling };
enum class Support : uint32_t { kUnknown, kUnsupported, kDisabled, kSupported };
struct DeviceSupported {
  Head head{sizeof(DeviceSupported) - 4};
  uint32_t device;
  Support overall;
  Support aspects[6];  // Architecture, SLI, vGPU, confidential computing, CMP and WSL.
  Api api;
};
struct DeviceGetChipName {
  Head head{sizeof(DeviceGetChipName)};
  size_t device;
  const char* chip;
};
template <class Owner>
struct GetAvailability {
  Head head{sizeof(GetAvailability)};
  Owner owner;  // A context for the range profiler, and a device for PM sampling.
  size_t size;
  uint8_t* image;
};

template <class Owner>
struct Enable {
  Head head{sizeof(Enable)};
  Owner owner;
  void* session;
};
// For the calls that take only a session or a context.
struct Handle {
  Head head{sizeof(Handle)};
  void* handle;
};
struct InitializeImage {
  Head head{sizeof(InitializeImage)};
  void* session;
  size_t size;
  uint8_t* image;
};

struct RangeImageSize {
  Head head{sizeof(RangeImageSize)};
  void* session;
  const char** names;
  size_t count;
  size_t most_ranges = 1;
  uint32_t most_nodes = 1;
  size_t size;
};
enum class RangeMode : uint32_t { kEachKernel = 1, kPushed };
enum class Replay : uint32_t { kByCupti = 2, kByProgram };
struct RangeSetConfig {
  Head head{sizeof(RangeSetConfig) - 6};
  void* session;
  size_t config_size;
  const uint8_t* config;
  size_t image_size;
  uint8_t* image;
  RangeMode mode;
  Replay replay;
  size_t ranges_per_pass = 1;
  uint16_t levels = 1;
  uint16_t first_level = 1;
  size_t pass = 0;
  uint16_t target_level = 1;
};
struct RangePush {
  Head head{sizeof(RangePush)};
  void* session;
  const char* name;
};
struct RangeStop {
  Head head{sizeof(RangeStop) - 7};
  void* session;
  size_t pass;
  size_t target_level;
  uint8_t has_all_passes;
};
struct RangeDecode {
  Head head{sizeof(RangeDecode)};
  void* session;
  size_t dropped;
};

enum class Trigger : uint32_t { kCycles, kNanos };
struct PmSetConfig {
  Head head{sizeof(PmSetConfig)};
  void* session;
  size_t config_size;
  const uint8_t* config;
  size_t buffer_bytes;
  uint64_t interval;
  Trigger trigger;
  uint32_t keeps_latest = 0;  // The first releases lack it.
};
struct PmImageSize {
  Head head{sizeof(PmImageSize)};
  void* session;
  const char** names;
  size_t count;
  uint32_t most_samples;
  size_t size;
};
enum class DecodeEnd : uint32_t { kOther, kImageIsFull, kNoMoreRecords };
struct PmDecode {
  Head head{sizeof(PmDecode) - 3};
  void* session;
  uint8_t* image;
  size_t size;
  DecodeEnd end;
  uint8_t has_overflowed;
};
struct PmSampleTimes {
  Head head{sizeof(PmSampleTimes)};
  void* session;
  const uint8_t* image;
  size_t size;
  size_t sample;
  uint64_t start;
  uint64_t end;
};

inline constexpr size_t kStallNameBytes = 128;
struct PcReasonCount {
  Head head{sizeof(PcReasonCount)};
  void* context;
  size_t* count;
};
struct PcReasons {
  Head head{sizeof(PcReasons)};
  void* context;
  size_t count;
  uint32_t* indices;
  char** names;
};
struct PcStall {
  uint32_t reason;
  uint32_t samples;
};
// As from CUPTI 12.4 on.
struct PcRecord {
  size_t size;
  uint64_t cubin_crc;
  uint64_t offset;
  uint32_t function_index;
  const char* function;  // Shared with other records, so never freed.
  size_t stall_count;
  PcStall* stalls;
  uint32_t correlation;
};
struct PcBuffer {
  size_t size = sizeof(PcBuffer);
  size_t room;
  uint64_t total_samples;
  uint64_t dropped_samples;
  size_t count;
  size_t remaining;
  uint64_t range;
  PcRecord* records;
  uint64_t non_user_samples;
  uint8_t is_hardware_full;
};
struct PcAttribute {
  enum Type : uint32_t { kPeriod = 1, kReasons = 2, kMode = 5, kStartAndStop = 6, kBuffer = 8 };
  static constexpr uint32_t kContinuous = 1;
  struct Reasons {
    size_t count;
    uint32_t* indices;
  };

  Type type;
  uint32_t status;
  union {
    uint64_t words[3];
    uint32_t number;
    Reasons reasons;
    PcBuffer* buffer;
  } value;
};
struct PcAttributes {
  Head head{sizeof(PcAttributes)};
  void* context;
  size_t count;
  PcAttribute* attributes;
};
struct PcGetData {
  Head head{sizeof(PcGetData)};
  void* context;
  PcBuffer* buffer;
};
struct CubinCrc {
  size_t size = sizeof(CubinCrc);
  size_t cubin_bytes;
  const void* cubin;
  uint64_t crc;
};

struct SassProperties {
  Head head{sizeof(SassProperties)};
  const char* chip;
  const char* name;
  SassMetric metric;
};
struct SassChoice {
  uint64_t id;
  uint8_t granularity;  // 0 sums over the GPU.
};
struct SassSetConfig {
  Head head{sizeof(SassSetConfig) - 4};
  size_t count;
  SassChoice* choices;
  uint32_t device;
};
struct SassUnsetConfig {
  Head head{sizeof(SassUnsetConfig) - 4};
  uint32_t device;
};
struct SassEnable {
  Head head{sizeof(SassEnable) - 7};
  void* context;
  uint8_t patches_lazily = 1;
};
struct SassDisable {
  Head head{sizeof(SassDisable)};
  void* context;
  size_t dropped;
};
struct SassSizes {
  Head head{sizeof(SassSizes)};
  void* context;
  size_t records;
  size_t instances;
};
struct SassValue {
  uint64_t id;
  uint64_t value;
};
struct SassRecord {
  Head head;
  uint32_t cubin_crc;
  uint32_t function_index;
  char* function;  // The client frees it.
  uint32_t offset;
  SassValue* values;
};
struct SassFlush {
  Head head{sizeof(SassFlush) - sizeof(void*)};  // NVIDIA's size leaves out the last field.
  void* context;
  size_t count;
  size_t instances;
  SassRecord* records;
};

}  // namespace kernlane::counters::abi
// NOLINTEND(performance-enum-size)
