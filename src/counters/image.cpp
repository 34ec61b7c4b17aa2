#include "counters/image.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "base/bytes.h"
#include "base/error.h"
#include "counters/apart.h"
#include "counters/catalogue.h"

namespace kernlane::counters {
namespace {

// CUPTI follows an image's offsets without a look at its size, and would make numbers of whatever
// lies behind a cut one. This copy ends where memory does, so that the child dies instead. The
// child's end frees it.
std::span<const uint8_t> fenced_copy(std::span<const uint8_t> bytes) {
  const auto round_up = [](size_t size, size_t unit) { return (size + unit - 1) / unit * unit; };
  const size_t size = round_up(bytes.size(), sizeof(uint64_t));
  const size_t room = round_up(size, static_cast<size_t>(getpagesize()));
  // The offsets have 32 bits. Under a limit on address space, a smaller fence must do.
  for (size_t fence = size_t{1} << 33; fence >= size_t{1} << 16; fence /= 2) {
    void* start = mmap(nullptr, room + fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE) != 0) continue;
    uint8_t* copy = static_cast<uint8_t*>(start) + (room - size);
    std::ranges::copy(bytes, copy);
    return {copy, bytes.size()};
  }
  throw std::bad_alloc();
}

// CUPTI has no calls of its own for these two. Returns whether it succeeded.
bool call_nvperf(const char* function, void* parameters) {
  void* library = dlopen(kNvperfLibrary, RTLD_LAZY | RTLD_NOLOAD);
  void* found = library != nullptr ? dlsym(library, function) : nullptr;
  return found != nullptr && reinterpret_cast<int (*)(void*)>(found)(parameters) == 0;
}

// Runs in the child, and throws at the first sign of damage.
class Evaluator {
 public:
  Evaluator(const CuptiLibrary& cupti, const Catalogue& chip, const CounterImage& image)
      : cupti_(cupti),
        chip_(chip),
        bytes_(fenced_copy(image.bytes)),
        is_sampled_(image.profiler == Profiler::kPmSampling) {}

  // For each measurement its start, end and values, then its name and a zero byte.
  std::string evaluate(std::span<const std::string> names) {
    std::vector<const char*> texts = c_strings(names);
    std::vector<double> values(names.size());
    std::string answer;
    for (size_t index = 0, total = count(); index < total; ++index) {
      start_short_step();
      abi::EvaluateToGpuValues parameters{.host = chip_.host(),
                                          .image = bytes_.data(),
                                          .image_size = bytes_.size(),
                                          .range = index,
                                          .names = texts.data(),
                                          .count = texts.size(),
                                          .values = values.data()};
      if (!names.empty()) run("cuptiProfilerHostEvaluateToGpuValues", parameters);
      const abi::GetSampleTime time = time_of(index);
      answer.append(bytes_of(time.start)).append(bytes_of(time.end));
      for (const double value : values) answer.append(bytes_of(value));
      answer.append(name_of(index)).push_back('\0');
    }
    return answer;
  }

 private:
  template <class Parameters>
  void run(const char* function, Parameters& parameters) const {
    cupti_.check(cupti_.call(function, &parameters), function);
  }

  size_t count() const {
    start_short_step();
    abi::RangeProfilerGetCounterDataInfo ranges{.image = bytes_.data(),
                                                .image_size = bytes_.size()};
    abi::PmSamplingGetCounterDataInfo samples{.image = bytes_.data(), .image_size = bytes_.size()};
    if (is_sampled_) run("cuptiPmSamplingGetCounterDataInfo", samples);
    if (!is_sampled_) run("cuptiRangeProfilerGetCounterDataInfo", ranges);
    const size_t total = is_sampled_ ? samples.completed : ranges.ranges;
    if (total > bytes_.size()) throw std::length_error("more ranges than bytes");
    return total;
  }

  abi::GetSampleTime time_of(size_t sample) const {
    abi::GetSampleTime time{.image = bytes_.data(), .sample = sample};
    const bool is_known = is_sampled_ && is_counter_image(as_text(bytes_)) &&
                          call_nvperf("NVPW_PeriodicSampler_CounterData_GetSampleTime", &time);
    return is_known ? time : abi::GetSampleTime{};
  }

  std::string name_of(size_t range) const {
    if (is_sampled_) return "";
    abi::GetRangeName found{.image = bytes_.data(), .image_size = bytes_.size(), .range = range};
    run("cuptiProfilerHostGetRangeName", found);
    return found.name != nullptr ? found.name : "";
  }

  const CuptiLibrary& cupti_;
  const Catalogue& chip_;
  std::span<const uint8_t> bytes_;
  bool is_sampled_;
};

template <class T>
T take(std::string_view& bytes) {
  const T value = load_little<T>(bytes.data());
  bytes.remove_prefix(sizeof value);
  return value;
}

[[noreturn]] void refuse_damaged(const CounterImage& image, std::string_view what) {
  throw Error(image.origin, fmt::format("CUPTI cannot read it as {}", what),
              "It is damaged, cut short or of another kind: record it again");
}

}  // namespace

bool is_counter_image(std::string_view start) {
  return start.starts_with(std::string_view("LOPDATA\0", 8));
}

Catalogue catalogue_for(const CuptiLibrary& cupti, const CounterImage& image) {
  std::optional<Catalogue> chip = Catalogue::open(cupti, image.chip, image.profiler);
  if (!chip) {
    throw Error(image.origin,
                fmt::format("this CUPTI cannot evaluate counters of '{}'", image.chip),
                "Unless the image is damaged, give --cupti a later one");
  }
  return std::move(*chip);
}

std::vector<Measurement> evaluate_image(const CuptiLibrary& cupti, const CounterImage& image,
                                        std::span<const std::string> raw_names) {
  const Catalogue chip = catalogue_for(cupti, image);
  const std::vector<std::string> known = chip.known_among(raw_names);
  const std::optional<std::string> answer =
      ask_apart([&] { return Evaluator(cupti, chip, image).evaluate(known); });
  if (!answer) {
    refuse_damaged(
        image, fmt::format("{} of {}", image.profiler == Profiler::kRange ? "ranges" : "PM samples",
                           image.chip));
  }

  std::vector<Measurement> measurements;
  for (std::string_view rest = *answer; !rest.empty();) {
    Measurement& next = measurements.emplace_back();
    next.start = take<uint64_t>(rest);
    next.end = take<uint64_t>(rest);
    auto expected = known.begin();
    for (const std::string& name : raw_names) {
      const bool is_known = expected != known.end() && *expected == name;
      next.values.push_back(is_known ? take<double>(rest) : NAN);
      if (is_known) ++expected;
    }
    next.name = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(next.name.size() + 1);
  }
  return measurements;
}

std::string chip_of_image(const CuptiLibrary& cupti, const CounterImage& image) {
  list_chips(cupti);  // This has CUPTI load and start the library that knows.
  const std::optional<std::string> chip = ask_apart([&] {
    const std::span<const uint8_t> bytes = fenced_copy(image.bytes);
    start_short_step();
    abi::GetChipName found{.image = bytes.data(), .image_size = bytes.size()};
    const bool is_named = call_nvperf("NVPW_CounterData_GetChipName", &found);
    return std::string(is_named && found.chip != nullptr ? found.chip : "");
  });
  if (!chip || chip->empty()) refuse_damaged(image, "a counter image");
  return *chip;
}

}  // namespace kernlane::counters
