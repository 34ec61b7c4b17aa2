#pragma once

// What /proc and the kernel say of processes.

#include <optional>
#include <string>
#include <vector>

namespace kernlane::record {

// Nothing if there is no such process.
std::optional<int> parent_of(int pid);
// Those that its first thread started.
std::vector<int> children_of(int pid);
// True of the ancestor itself too.
bool is_descendant(int pid, int ancestor);
// Its first arguments, each ending with a zero byte. Empty if they cannot be read.
std::string command_line_of(int pid);

// Each recorded process costs a descriptor.
void allow_many_descriptors();

}  // namespace kernlane::record
