// A real NVTX client: nvtx-program SCENARIO [NUMBER...].

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

std::vector<std::string> arguments;
int number(size_t index) { return std::stoi(arguments.at(index + 2)); }

void expect(bool holds) {
  if (!holds) std::abort();
}

void ranges(const char* name, int count) {
  for (int index = 0; index < count; ++index) {
    nvtxRangePushA(name);
    nvtxRangePop();
  }
}

nvtxEventAttributes_t named(const char* name) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = NVTX_MESSAGE_TYPE_ASCII,
          .message = {.ascii = name}};
}

void features() {
  errno = EDOM;
  nvtxDomainHandle_t domain = nvtxDomainCreateW(L"d\u00f6main");
  nvtxNameOsThreadA(static_cast<uint32_t>(gettid()), "main thread");
  nvtxDomainNameCategoryA(domain, 3, "io");
  nvtxEventAttributes_t rich = named(nullptr);
  rich.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  rich.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  rich.category = 3;
  rich.colorType = NVTX_COLOR_ARGB;
  rich.color = 0xff00ff00;
  rich.payloadType = NVTX_PAYLOAD_TYPE_INT32;
  rich.payload.iValue = -5;

  // The two domains' stacks cross.
  expect(nvtxRangePushA("outer") == 0 && nvtxRangePushW(L"wide \u6838\U0001f600") == 1);
  expect(nvtxDomainRangePushEx(domain, &rich) == 0);
  expect(nvtxRangePop() == 1);
  expect(nvtxRangePop() == 0);
  expect(nvtxDomainRangePop(nvtxDomainCreateA("d\xc3\xb6main")) == 0);
  expect(nvtxRangePop() < 0);

  const nvtxRangeId_t range = nvtxRangeStartA("handed over");
  std::thread([&] { nvtxRangeEnd(range); }).join();
  nvtxEventAttributes_t mark = named("half");
  mark.payloadType = NVTX_PAYLOAD_TYPE_FLOAT;
  mark.payload.fValue = 0.5F;
  nvtxMarkEx(&mark);
  mark = named("zero");
  mark.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
  nvtxMarkEx(&mark);
  nvtxMarkA(nullptr);
  nvtxRangePushA("left open");
  expect(errno == EDOM);
}

void extended_payloads() {
  struct Message {
    int8_t small;
    size_t bytes;
    int operation;
    char tag[6];
    uint16_t shape[2];
    double scale;
    const char* title;
  };
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  const nvtxPayloadEnum_t operations[] = {{"Sum", 0, 0}, {"Max", 2, 0}};
  const nvtxPayloadEnumAttr_t enumeration{NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                                              NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                                              NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
                                          nullptr, operations, 2, sizeof(int)};
  // No offsets are given, so they must follow from the types.
  const nvtxPayloadSchemaEntry_t entries[] = {
      {0, NVTX_PAYLOAD_ENTRY_TYPE_INT8, "small"},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "bytes"},
      {0, nvtxPayloadEnumRegister(domain, &enumeration), "operation"},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "tag", nullptr, 6},
      {NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE, NVTX_PAYLOAD_ENTRY_TYPE_UINT16, "shape", nullptr,
       2},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, "scale"},
      {NVTX_PAYLOAD_ENTRY_FLAG_POINTER | NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE,
       NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "title"}};
  const nvtxPayloadSchemaAttr_t attributes{.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                                        NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                        NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                           .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                           .entries = entries,
                                           .numEntries = std::size(entries)};
  const Message message{-3, size_t{1} << 40, 2, "abc", {7, 9}, 0.25, "titled"};
  nvtxPayloadData_t data{nvtxPayloadSchemaRegister(domain, &attributes), sizeof message, &message};
  nvtxRangePushPayload(domain, &data, 1);
  nvtxRangePopPayload(domain, nullptr, 0);
  data.size = offsetof(Message, operation) + 1;
  nvtxMarkPayload(domain, &data, 1);
}

void threads() {
  std::vector<std::jthread> all;
  all.reserve(static_cast<size_t>(number(0)));
  for (int thread = 0; thread < number(0); ++thread)
    all.emplace_back([] { ranges("work", number(1)); });
}

void in_child(const std::function<void()>& body) {
  if (fork() == 0) body();
  wait(nullptr);
}

void exec_self(const char* count) {
  execl("/proc/self/exe", "nvtx-program", "ranges", count, nullptr);
}

void children() {
  nvtxRangePushA("parent");
  in_child([] {
    nvtxRangePop();  // The parent's, which the child must not end.
    ranges("forked", 10);
    in_child([] { ranges("grandchild", 20), _exit(0); });
    _exit(0);
  });
  in_child([] { ranges("before exec", 30), exec_self("40"); });
  in_child([] { ranges("aborted", 50), std::abort(); });
  in_child([] { ranges("killed", 60), raise(SIGKILL); });
  in_child([] { closefrom(0), ranges("without descriptors", 70), std::exit(0); });
  nvtxRangePop();
}

// Each line says how many ranges of the busy thread have ended. The other thread has gone quiet.
void forever() {
  std::thread([] { ranges("quiet", 3), pause(); }).detach();
  for (int count = 1; count <= 3000; ++count) {
    ranges("busy", 1);
    std::printf("%d\n", count);
    std::fflush(stdout);
    usleep(10'000);
  }
}

// Goes on only when told to, so that a test can stop the launcher in between.
void when_told() {
  ranges("first", 1);
  std::puts("ready");
  std::fflush(stdout);
  expect(std::getchar() == '\n');
  ranges("work", number(0));
  std::puts("finished");
}

void numbered() {
  for (int index = 0; index < number(0); ++index)
    ranges((std::string(100, 'x') + std::to_string(index)).c_str(), 1);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a wrong scenario may abort.
  arguments.assign(argv, argv + argc);
  const std::map<std::string, std::function<void()>> scenarios = {
      {"ranges", [] { ranges("work", number(0)); }},
      {"features", features},
      {"payloads", extended_payloads},
      {"threads", threads},
      {"children", children},
      {"forever", forever},
      {"when-told", when_told},
      {"numbered", numbered},
      {"exit", [] { ranges("work", 100), _exit(number(0)); }},
      {"signal", [] { ranges("work", 100), raise(number(0)); }},
      {"linger",
       [] {
         ranges("early", 1), usleep(static_cast<useconds_t>(number(0)) * 1000), ranges("late", 1);
       }},
  };
  scenarios.at(arguments.at(1))();
}
