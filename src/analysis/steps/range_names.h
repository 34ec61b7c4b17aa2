#pragma once

#include <string_view>

namespace kernlane {

// "step" for "step 12", "step#12", "step_12" and "step[12]". Empty for a name that is a number.
std::string_view without_trailing_number(std::string_view name);

// "aten::add" for the range "aten::add, seq = 12, op_id = 345" of PyTorch's emit_nvtx.
std::string_view without_operator_numbers(std::string_view name);

}  // namespace kernlane
