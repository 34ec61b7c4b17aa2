#include "record/inject/cupti/stacks.h"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "record/inject/channel.h"

namespace kernlane::inject::cupti {
namespace {

constexpr int kMostFrames = 96;

char program_path[PATH_MAX];
std::atomic<uint64_t> objects_sent_at{0};

int read_load_count(dl_phdr_info* object, size_t /*size*/, void* count) {
  *static_cast<uint64_t*>(count) = object->dlpi_adds;
  return 1;
}

int send_object(dl_phdr_info* object, size_t /*size*/, void* /*unused*/) {
  wire::LoadedObject place{object->dlpi_addr, UINT64_MAX, 0};
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const auto& segment = object->dlpi_phdr[index];
    if (segment.p_type != PT_LOAD) continue;
    place.first = std::min<uint64_t>(place.first, place.base + segment.p_vaddr);
    place.end = std::max<uint64_t>(place.end, place.base + segment.p_vaddr + segment.p_memsz);
  }
  // The program may change its folder, so a relative name is of no use later.
  char absolute[PATH_MAX];
  const char* path = object->dlpi_name[0] == '\0' ? program_path : object->dlpi_name;
  if (path[0] != '/' && realpath(path, absolute) != nullptr) path = absolute;
  send(wire::RecordType::kLoadedObject, place, text_of(path));
  return 0;
}

}  // namespace

void prepare_stacks() {
  void* frame = nullptr;
  backtrace(&frame, 1);
  if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0) program_path[0] = '\0';
}

void send_stack(uint32_t correlation) {
  uint64_t loads = 0;
  dl_iterate_phdr(read_load_count, &loads);
  if (loads != objects_sent_at) {
    dl_iterate_phdr(send_object, nullptr);
    objects_sent_at = loads;
  }
  void* frames[kMostFrames];
  const auto depth = static_cast<size_t>(backtrace(frames, kMostFrames));
  if (!send(wire::RecordType::kStack, wire::Stack{correlation},
            {reinterpret_cast<const char*>(frames), depth * sizeof(void*)})) {
    count(wire::Count::kDroppedCupti);
  }
}

}  // namespace kernlane::inject::cupti
