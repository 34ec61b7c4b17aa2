// Reads the calls of the other libraries that Nsight traces, and its own overhead.

#include <array>
#include <cctype>

#include "formats/nsys/arguments.h"
#include "model/loss_kinds.h"

namespace kernlane::nsys {
namespace {

// Event classes that mark where the tracing of a library began and ended.
constexpr int64_t kFirstMarker = 31;
constexpr int64_t kLastMarker = 36;

// A range is named by its row, unless `name` is given.
void read_ranges(Pass& pass, std::string_view table, RangeKind kind, std::string_view domain,
                 std::string_view name = "") {
  pass.tables.claim(table, {"start", "end"});
  const auto patch = [&](Batch& batch) {
    drop_rows(batch, "eventClass", kFirstMarker, kLastMarker);
    fill_column(batch, "kind", static_cast<int64_t>(kind));
    if (!domain.empty()) fill_column(batch, "domain", pass.strings.of_text(domain).id);
    if (name.empty()) return pass.translate_names(batch, "name");
    fill_column(batch, "name", pass.strings.of_text(name).id);
  };
  pass.forward(table, event::Range::schema, "globalTid", {"eventClass"}, {{"nameId", "name"}},
               patch);
}

void read_openmp(Pass& pass) {
  constexpr std::string_view kPrefix = "OPENMP_EVENT_KIND_";
  for (const std::string_view table : pass.tables.starting_with(kPrefix)) {
    std::string name = "omp_";
    for (const char letter : table.substr(kPrefix.size()))
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    read_ranges(pass, table, RangeKind::kOpenMp, "", name);
  }
}

// As CUPTI's own records, so that they are named as those of nvprof are.
template <class Row>
void read_openacc(Pass& pass, std::string_view table, field::String Row::* subject = nullptr) {
  pass.tables.claim(table, {"start", "end", "eventKind"});
  if (!pass.wants<Row>()) return;
  const Picks picks = {"start",
                       "end",
                       "globalTid",
                       "eventKind",
                       "lineNo",
                       "srcFile",
                       "funcName",
                       {"varName", "subject"},
                       {"kernelName", "subject"}};
  pass.tables.for_each(table, picks, [&](const Record& row) {
    const TimeSpan times = pass.times(row);
    const int64_t thread = row.integer("globalTid");
    Row record{.eventKind = row.word("eventKind"),
               .lineNo = row.word("lineNo"),
               .start = times.start,
               .end = times.end,
               .cuProcessId = pass.processes.of(thread),
               .cuThreadId = static_cast<uint32_t>(thread_of(thread)),
               .srcFile = pass.strings.of_column(row, "srcFile"),
               .funcName = pass.strings.of_column(row, "funcName")};
    if (subject != nullptr) record.*subject = pass.strings.of_column(row, "subject");
    pass.writer.add(record);
  });
}

void read_messages(Pass& pass, std::string_view table, std::string_view domain) {
  static constexpr std::array kArguments = {"size",       "recvSize", "packedSize",
                                            "remoteRank", "rootRank", "tag"};
  pass.tables.claim(table, {"start", "end", "textId"});
  if (!pass.wants<event::Range>()) return;
  ArgumentSets arguments(pass);
  Picks picks = {"start", "end", "globalTid", "textId"};
  if (arguments.are_wanted()) picks.insert(picks.end(), kArguments.begin(), kArguments.end());
  std::array<int64_t, 4> last_call{};
  int64_t unended = 0;
  pass.tables.for_each(table, picks, [&](const Record& row) {
    // MPI_Waitall and its like have a row for each request.
    const int64_t thread = row.integer("globalTid");
    const std::array call = {row.integer("start"), row.integer("end"), thread,
                             row.integer("textId")};
    if (std::exchange(last_call, call) == call) return;
    if (!row.has("end")) {
      ++unended;
      return;
    }
    for (const char* key : kArguments) {
      if (row.has(key)) arguments.add(key, ArgumentKind::kNumber, std::to_string(row.integer(key)));
    }
    const TimeSpan times = pass.times(row);
    pass.writer.add(event::Range{.start = times.start,
                                 .end = times.end,
                                 .name = pass.strings.of_column(row, "textId"),
                                 .domain = pass.strings.of_text(domain),
                                 .processId = pass.processes.of(thread),
                                 .threadId = thread_of(thread),
                                 .arguments = arguments.finish()});
  });
  send_loss(pass.sink, pass.writer.source(), loss::kUnpairedRangeStart, unended);
}

void read_overheads(Pass& pass, std::string_view table) {
  pass.tables.claim(table, {"start", "end"});
  pass.forward(table, event::Overhead::schema, "globalTid", {}, {{"nameId", "name"}},
               [&](Batch& batch) { pass.translate_names(batch, "name"); });
}

}  // namespace

void read_libraries(Pass& pass) {
  using namespace activity;
  read_ranges(pass, "CUBLAS_EVENTS", RangeKind::kRange, "cuBLAS");
  read_ranges(pass, "CUDNN_EVENTS", RangeKind::kRange, "cuDNN");
  for (const auto* table :
       {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"})
    read_messages(pass, table, "MPI");
  for (const auto* table : {"UCP_SUBMIT_EVENTS", "UCP_PROGRESS_EVENTS", "UCP_EVENTS"})
    read_messages(pass, table, "UCX");
  read_openacc(pass, "CUPTI_ACTIVITY_KIND_OPENACC_DATA", &OpenAccData::varName);
  read_openacc(pass, "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", &OpenAccLaunch::kernelName);
  read_openacc<OpenAccOther>(pass, "CUPTI_ACTIVITY_KIND_OPENACC_OTHER");
  read_openmp(pass);
  read_ranges(pass, "OSRT_API", RangeKind::kOsCall, "");
  read_overheads(pass, "PROFILER_OVERHEAD");
  read_overheads(pass, "CUPTI_ACTIVITY_KIND_OVERHEAD");
}

}  // namespace kernlane::nsys
