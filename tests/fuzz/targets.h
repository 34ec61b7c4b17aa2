#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kernlane::fuzz {

// Takes any bytes, and says in a line what came of them. An error meant for the user is such an
// outcome. Any other exception is a finding, and escapes.
using Target = std::string (*)(std::string_view input);

// The one that `--target=NAME` names, or else the program ends. libFuzzer passes over flags with
// two dashes.
Target set_up_target(std::span<char* const> arguments);

std::string try_klt(std::string_view input);
std::string try_json(std::string_view input);
std::string try_armnn(std::string_view input);
std::string try_sqlite(std::string_view input);
std::string try_pcsampling(std::string_view input);
// A route, then `name=value` parameters, each on a line.
std::string try_request(std::string_view input);

}  // namespace kernlane::fuzz
