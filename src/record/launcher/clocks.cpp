#include "record/launcher/clocks.h"

#include <sys/utsname.h>

#include <cstring>

#include "base/durations.h"

namespace kernlane::record {

Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

clockid_t trace_clock() {
  utsname system{};
  uname(&system);
  return strcasestr(system.release, "microsoft") != nullptr ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME;
}

}  // namespace kernlane::record
