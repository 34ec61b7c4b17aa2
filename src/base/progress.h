#pragma once

// One line on standard error that says how far long work has come. Any thread may call these.

#include <functional>
#include <string>

namespace kernlane {

// Off at first, since a library must not print. It stays off unless standard error is a terminal.
void start_showing_progress();
void stop_showing_progress();

// Calls `describe` only if the line is due, so quick work shows none.
void show_progress(const std::function<std::string()>& describe);

// Makes room for output that may reach the terminal. Later progress brings the line back.
void wipe_progress_before_writing(int descriptor);

}  // namespace kernlane
