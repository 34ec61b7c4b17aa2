#pragma once

#include <functional>
#include <optional>
#include <string>

namespace kernlane::counters {

// What `ask` returns in a child process, where NVIDIA's libraries can do no harm. Nothing, if it
// throws, crashes or hangs.
std::optional<std::string> ask_apart(const std::function<std::string()>& ask);

// For an `ask` that works in short steps, to call before each. It may then go on for any time, but
// a step that spins is soon ended.
void start_short_step();

}  // namespace kernlane::counters
