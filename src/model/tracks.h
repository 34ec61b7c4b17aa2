#pragma once

// A trace as a timeline draws it: named tracks under each process. It needs Needs::streams.

#include <string>
#include <vector>

#include "model/trace.h"

namespace kernlane {

enum class SliceTable : uint8_t {
  kRanges,
  kApiCalls,
  kGpuOps,
  kGpuRanges,
  kSyncs,
  kDeviceEvents,
  kOverheads
};

// One record's place on a track.
struct Slice {
  Nanos start = 0;
  Nanos end = 0;
  SliceTable table{};
  uint8_t level = 0;    // How far down the software stack it is: Python is above an API call.
  uint32_t record = 0;  // Its id in that table.
  uint32_t row = 0;     // Any two slices in one row of a track nest or lie apart.
};

enum class TrackKind : uint8_t {
  kThread,       // Ranges of every kind, and API calls.
  kStream,       // Kernels, copies, sets and graphs.
  kAnnotations,  // A stream's GpuRanges.
  kSyncs,
  kUnifiedMemory,
  kPreemption,
  kOverhead
};

struct Track {
  TrackKind kind{};
  ProcessId process;
  DeviceId device;  // None on the host.
  ThreadId thread;
  StreamId stream;
  std::string name;  // Without that of its process or GPU.
  uint32_t rows = 0;
  // By start, and the outer of two first.
  std::vector<Slice> slices;
};

struct CounterTrack {
  struct Point {
    Nanos time;
    double value;
  };

  ProcessId process;
  DeviceId device;
  std::string name;  // Unique within its process and GPU.
  std::string unit;
  std::vector<Point> points;  // By time, and all finite.
};

// Every track has something on it. Those of all hosts come first, by process, and then the GPUs'.
std::vector<Track> lay_out_slices(const Trace& trace);
// A track for each core of each counter, and for the use of each kind of memory.
std::vector<CounterTrack> lay_out_counters(const Trace& trace);

// "rank 1: python train.py", with its file and host if the trace has several.
std::string title_of(const Trace& trace, ProcessId process);
// "GPU 0 (Tesla T4)"
std::string title_of(const Trace& trace, DeviceId device);

}  // namespace kernlane
