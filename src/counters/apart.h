#pragma once

#include <functional>
#include <optional>
#include <string>

namespace kernlane::counters {

// What `ask` returns in a child process, where NVIDIA's libraries can do no harm. Nothing, if it
// throws, crashes or hangs.
std::optional<std::string> ask_apart(const std::function<std::string()>& ask);

// Called by a long `ask`, to show that it does not hang.
void note_progress();

}  // namespace kernlane::counters
