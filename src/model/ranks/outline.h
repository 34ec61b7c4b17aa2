#pragma once

// A trace without its records: what is kept of each file when a job's files are read one by one.

#include <string>
#include <vector>

#include "model/ranks/alignment.h"

namespace kernlane {

// Its ids count within its own file.
struct Outline {
  struct Process {
    SourceId source;
    uint32_t pid = kNoNumber;
    uint32_t rank = kNoNumber;
    std::string command;
  };
  struct Device {
    ProcessId process;
    uint32_t ordinal = 0;
    std::string name;
  };

  std::vector<Source> sources;
  std::vector<Process> processes;
  std::vector<Device> devices;
  std::vector<Loss> losses;
  bool is_partial = false;
  std::vector<std::string> notes;
  std::vector<std::string> doubts;
};

Outline outline_of(const Trace& trace);

// Adds a file to a trace of outlines. Its sources, processes and devices follow those before it.
void add_outline(Trace& whole, const Outline& outline);

// What lend_base_times() would have added, had the files been read together.
ClockShifts find_lent_base_times(const Trace& whole);

}  // namespace kernlane
