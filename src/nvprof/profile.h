#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/record_stream.h"
#include "model/trace.h"
#include "nvprof/flags.h"

namespace kernlane::nvprof {

// A trace, and what nvprof prints that the core tables leave out.
struct Profile {
  Trace trace;
  // nvprof keeps apart the versions of a function. 0 in formats that have only names.
  Column<ApiCallId, uint32_t> callback_ids;
};

Profile load_profile(const RecordSupply& supply, const Flags& flags);

// The processes that left any record that nvprof prints.
std::vector<uint32_t> recorded_pids(const Trace& trace);

// The part of a profile that one report shows, and nvprof's names for the things in it.
class View {
 public:
  // With a pid, only that process.
  View(const Profile& profile, const Flags& chosen, std::optional<uint32_t> pid);

  const Trace& trace;
  const Flags& flags;

  bool shows(ProcessId process) const { return !pid_ || trace.processes.pid[process] == *pid_; }
  bool shows(ThreadId thread) const { return shows(trace.threads.process[thread]); }
  bool shows(DeviceId device) const;
  bool shows(GpuOpId op) const { return is_shown_[op.value]; }
  bool shows(ApiCallId call) const { return shows(trace.api_calls.thread[call]); }
  bool shows(RangeId range) const { return shows(trace.ranges.thread[range]); }
  bool shows(DeviceEventId event) const;
  // For a kernel of which only the name is known.
  bool shows_symbol(std::string_view symbol) const;

  // In order of process and number.
  std::vector<DeviceId> devices() const;
  DeviceId find_device(SourceId source, uint32_t ordinal) const;
  uint32_t callback_id(ApiCallId call) const { return callback_ids_[call]; }

  // Demangled if it is a kernel's and the flags ask for that.
  std::string_view op_name(StringId name) const;
  std::string symbol_name(std::string_view symbol) const;
  // The string that a record names. Empty if it was lost.
  std::string_view text(SourceId source, field::String string) const;
  // "Tesla T4 (0)"
  std::string device_name(DeviceId device) const;
  // The name that the program gave it, or its number.
  std::string context_name(ProcessId process, uint32_t context) const;
  std::string stream_name(StreamId stream) const;
  std::string_view or_unnamed(StringId name) const;

 private:
  void name_contexts();
  void choose_kernels(const KernelPath& path);

  const Column<ApiCallId, uint32_t>& callback_ids_;
  std::optional<uint32_t> pid_;
  std::vector<bool> is_shown_;
  std::map<StringId, std::string> demangled_;
  std::map<std::pair<SourceId, uint32_t>, std::string> context_names_;
  // Both are filled when they are first needed.
  mutable std::map<std::pair<SourceId, int64_t>, std::string_view> texts_;
  mutable std::map<std::string_view, bool> is_symbol_shown_;
};

}  // namespace kernlane::nvprof
