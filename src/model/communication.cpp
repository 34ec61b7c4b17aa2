#include "model/communication.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace kernlane {
namespace {

// NCCL and the libraries that copy its interface.
constexpr auto kPrefixes = std::to_array<std::string_view>({"nccl", "rccl", "hccl", "msccl"});
// Then the kernels of NVSHMEM, DeepEP, vLLM, TensorRT-LLM and PyTorch's symmetric memory. A plain
// "all_reduce" will not do: compilers name the arithmetic beside a collective after it.
constexpr auto kMarks = std::to_array<std::string_view>(
    {"ncclKernel", "ncclDevKernel", "nvshmemi_", "deep_ep", "cross_device_reduce_",
     "ShotAllReduceKernel", "_shot_all_reduce_kernel", "multimem_all_"});

struct Operation {
  std::string_view mark;  // In lower case, without underscores.
  std::string_view name;
};

// A mark comes before those that it contains.
constexpr auto kOperations = std::to_array<Operation>({{"allreduce", "all_reduce"},
                                                       {"crossdevicereduce", "all_reduce"},
                                                       {"reducescatter", "reduce_scatter"},
                                                       {"allgather", "all_gather"},
                                                       {"alltoall", "all_to_all"},
                                                       {"broadcast", "broadcast"},
                                                       {"bcast", "broadcast"},
                                                       {"sendrecv", "send_recv"},
                                                       {"send", "send"},
                                                       {"recv", "recv"},
                                                       {"barrier", "barrier"},
                                                       {"reduce", "reduce"},
                                                       {"gather", "gather"},
                                                       {"scatter", "scatter"}});

std::string_view function_of(std::string_view name) {
  if (name.starts_with("void ")) return name.substr(name.find(' ') + 1);
  if (!name.starts_with("_Z")) return name;
  return name.substr(std::min(name.find_first_not_of("0123456789", 2), name.size()));
}

}  // namespace

bool is_communication(std::string_view kernel_name) {
  const std::string_view function = function_of(kernel_name);
  return std::ranges::any_of(kPrefixes, [&](auto mark) { return function.starts_with(mark); }) ||
         std::ranges::any_of(kMarks,
                             [&](auto mark) { return function.find(mark) != std::string::npos; });
}

std::vector<bool> communication_names(const Trace& trace) {
  std::vector<bool> names(trace.strings.size());
  for (const StringId name : trace.kernel_names)
    names[name.value] = is_communication(trace.strings[name]);
  return names;
}

std::string_view operation_named_in(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (letter != '_') plain += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  const auto found = std::ranges::find_if(kOperations, [&](const Operation& operation) {
    return plain.find(operation.mark) != std::string::npos;
  });
  return found == kOperations.end() ? "" : found->name;
}

}  // namespace kernlane
