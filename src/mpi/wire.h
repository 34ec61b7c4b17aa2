#pragma once

// What the processes send each other. All run one program on like machines, so plain values go as
// they lie in memory.

#include <string>
#include <string_view>
#include <vector>

#include "cli/crew.h"

namespace kernlane::mpi {

// One process's share of a pass over the files.
struct Assignment {
  Order order;
  std::vector<Inputs::File> files;
  size_t threads = 1;
};

std::string encode(Assignment assignment);
std::string encode(cli::FileResult result);
Assignment decode_assignment(std::string_view bytes);
cli::FileResult decode_result(std::string_view bytes);

}  // namespace kernlane::mpi
