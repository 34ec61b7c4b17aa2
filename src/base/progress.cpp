#include "base/progress.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace kernlane {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kQuietAtFirst{500};
constexpr std::chrono::milliseconds kBetweenDrawings{100};
constexpr std::string_view kWipe = "\r\x1b[K";
// A line that wraps could not be wiped.
constexpr std::string_view kWrapOff = "\x1b[?7l";
constexpr std::string_view kWrapOn = "\x1b[?7h";

std::atomic<bool> is_wanted;
std::atomic<bool> is_drawn;
std::mutex drawing;
std::optional<Clock::time_point> next_drawing;

bool send(std::string_view bytes) { return write(STDERR_FILENO, bytes.data(), bytes.size()) > 0; }

// A job in the background would draw over what its user is typing.
bool has_the_terminal() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

}  // namespace

void start_showing_progress() {
  const char* terminal = std::getenv("TERM");
  const std::scoped_lock lock(drawing);
  next_drawing = Clock::now() + kQuietAtFirst;
  is_wanted =
      isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

void stop_showing_progress() {
  is_wanted = false;
  wipe_progress_before_writing(STDERR_FILENO);
}

void show_progress(const std::function<std::string()>& describe) {
  if (!is_wanted) return;
  const std::scoped_lock lock(drawing);
  const Clock::time_point now = Clock::now();
  if (now < next_drawing) return;
  next_drawing = now + kBetweenDrawings;
  if (!has_the_terminal()) return;
  std::string line(kWipe);
  line.append(kWrapOff).append("kernlane: ").append(printable(describe())).append(kWrapOn);
  is_drawn = send(line);
}

void wipe_progress_before_writing(int descriptor) {
  // A pipe on standard output often ends at the terminal too.
  if (!is_drawn || (descriptor > STDERR_FILENO && isatty(descriptor) == 0)) return;
  const std::scoped_lock lock(drawing);
  if (is_drawn.exchange(false)) send(kWipe);
}

}  // namespace kernlane
