#include "record/inject/counters/configuration.h"

#include <algorithm>
#include <cstring>

#include "record/inject/counters/choice.h"
#include "record/inject/counters/sending.h"

namespace kernlane::inject::counters {
namespace {

// The first call gives the size.
template <class Owner>
bool fetch(const Function<abi::GetAvailability<Owner>>& get, Owner owner, Array<uint8_t>& image) {
  abi::GetAvailability<Owner> query{.owner = owner};
  if (!get(query) || !image.reset(query.size)) return false;
  query.image = image.data();
  return get(query);
}

}  // namespace

bool Configuration::make(const Launch& launch, Profiler profiler) {
  if (is_made_) return true;
  profiler_ = profiler;
  chip_ = prepare_device(launch.device, profiler == Profiler::kRange ? abi::Api::kRangeProfiler
                                                                     : abi::Api::kPmSampling);
  if (chip_ == nullptr || !read_availability(launch) || !open_host() ||
      !names_.reset(wanted_metrics().size()) || !values_.reset(wanted_metrics().size()))
    return false;
  choose_metrics();
  if (count_ == 0) {
    notice_of_lost_counters(
        "Hardware counters are not recorded: %.20s has none of these metrics. `kernlane counters "
        "--chip %.20s` lists what it has.",
        chip_, chip_);
    return false;
  }
  abi::ConfigAddMetrics add{.names = names_.data(), .count = count_};
  if (!open_host()) return false;
  add.host = host_;
  is_made_ = calls().host_add_metrics(add) && schedule() && announce(launch.device);
  return is_made_;
}

bool Configuration::read_availability(const Launch& launch) {
  return profiler_ == Profiler::kRange
             ? fetch(calls().range_availability, launch.context, availability_)
             : fetch(calls().pm_availability, size_t{launch.device}, availability_);
}

bool Configuration::open_host() {
  if (host_ != nullptr) calls().host_deinitialize({.host = host_});
  abi::Initialize opening{
      .profiler = profiler_, .chip = chip_, .availability_image = availability_.data()};
  host_ = calls().host_initialize(opening) ? opening.host : nullptr;
  return host_ != nullptr;
}

// Each try has a new host: one that has refused a name refuses all that follow, and names that
// are added apart get passes apart.
bool Configuration::try_metrics(std::span<const char*> names) {
  if (!open_host()) return false;
  abi::ConfigAddMetrics add{.host = host_, .names = names.data(), .count = names.size()};
  return calls().host_add_metrics.result_of(add) == cupti::kSuccess;
}

bool Configuration::schedule() {
  abi::GetConfigImageSize size{.host = host_};
  if (!calls().host_config_size(size) || !config_.reset(size.config_size)) return false;
  abi::GetNumOfPasses passes{.config_size = config_.size(), .config = config_.data()};
  if (!calls().host_config(
          {.host = host_, .config_size = config_.size(), .config = config_.data()}) ||
      !calls().host_passes(passes))
    return false;
  passes_ = passes.passes;
  return true;
}

// Sampling has one pass, so it takes the names that fit beside those before them.
void Configuration::choose_metrics() {
  count_ = 0;
  for (const char* name : wanted_metrics()) {
    names_[count_] = name;
    const bool is_taken = profiler_ == Profiler::kRange
                              ? try_metrics(names_.subspan(count_, 1))
                              : try_metrics(names_.first(count_ + 1)) && schedule() && passes_ <= 1;
    if (is_taken) ++count_;
  }
}

bool Configuration::announce(uint32_t device) const {
  size_t bytes = 0;
  for (const char* name : names()) bytes += 1 + std::strlen(name);
  ScopedArray<char> list;
  if (!list.reset(bytes)) return false;
  char* next = list.data();
  for (const std::string_view name : names()) {
    *next++ = ',';
    next = std::ranges::copy(name, next).out;
  }
  return counted(send(wire::RecordType::kCounterSetup,
                      wire::CounterSetup{device, static_cast<uint32_t>(passes_)}, chip_,
                      {list.data(), bytes}));
}

void Configuration::send_values(wire::CounterValues head, std::span<const uint8_t> image,
                                size_t index, std::string_view name) {
  const bool has_values = calls().host_evaluate({.host = host_,
                                                 .image = image.data(),
                                                 .image_size = image.size(),
                                                 .range = index,
                                                 .names = names_.data(),
                                                 .count = count_,
                                                 .values = values_.data()});
  head.count = has_values ? count_ : 0;
  counted(send(wire::RecordType::kCounterValues, head, bytes_in(values_.first(head.count)), name));
}

}  // namespace kernlane::inject::counters
