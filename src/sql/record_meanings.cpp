#include "sql/record_meanings.h"

#include <array>

#include "model/instruction_tables.h"
#include "model/metric_tables.h"

namespace kernlane::sql {
namespace {

struct Meaning {
  std::string_view field;  // Empty for the table itself.
  std::string_view text;
  const TableSchema* table = nullptr;  // Null if the field means the same in all that have it.
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {"", "The hardware metrics and events that a recording asked for", &metric::Name::schema},
    {"id", "What the `metric` of a value refers to", &metric::Name::schema},
    {"name", "The name that was asked for"},
    {"unit", "The unit of its values"},
    {"description", "What it counts"},
    {"kind", "0 a real, 1 an integer, 2 a percentage, 3 bytes a second, 4 a level from 0 to 10"},
    {"isEvent", "1 if it was asked for as an event"},

    {"", "The value of a hardware metric for one launch", &metric::OfKernel::schema},
    {"", "The value of a hardware metric for one NVTX range", &metric::OfRange::schema},
    {"", "PC samples of one instruction with one stall reason", &instruction::Samples::schema},
    {"", "What the PC sampler counted for one delivery", &instruction::Totals::schema},
    {"", "A SASS metric of one instruction", &instruction::Count::schema},
    {"", "An instruction's place in the source", &instruction::Line::schema},
    {"", "GPU code that was sampled or counted", &instruction::Cubin::schema},

    {"", "The raw counter data that values came from", &metric::Image::schema},
    {"id", "The number that the parts of one image share", &metric::Image::schema},
    {"chip", "The chip that it is evaluated for"},
    {"isSampled", "1 for samples over time, and 0 for ranges"},
    {"metrics", "What was configured, separated by commas"},

    {"metric", "CUPTI's name for what was counted", &instruction::Count::schema},
    {"value", "The count", &instruction::Count::schema},
    {"metric", "The `local_id` of a row of record_metric_name"},
    {"value", "The value, if it was collected"},
    {"collected", "1, or 0 if the value is missing"},
    {"kernel", "The kernel's mangled name"},
    {"range", "The range's name"},
    {"correlationId", "The launch's `correlation`, or 0 if it is not known"},
    {"deviceId", "The GPU's number"},
    {"cubinCrc", "CUPTI's number for the cubin"},
    {"functionIndex", "The function's number within its cubin"},
    {"function", "The function's mangled name"},
    {"pcOffset", "The instruction's distance from the function's start, in bytes"},
    {"reason", "Why the sampled warps waited"},
    {"samples", "How often a warp was found there for that reason"},
    {"notIssued", "The part of `samples` in which the scheduler issued nothing"},
    {"totalSamples", "All samples taken, those of the next two columns among them"},
    {"droppedSamples", "Samples that the device dropped"},
    {"nonUserSamples", "Samples outside the program's kernels"},
    {"periodInCycles", "Cycles from one sample to the next, or 0 if that is not known"},
    {"file", "The source file, as the compiler named it"},
    {"line", "The line, from 1"},
    {"part", "The parts join in this order"},
    {"data", "The bytes of this part"},
});

std::string_view find(const TableSchema& table, std::string_view field) {
  for (const Meaning& meaning : kMeanings) {
    if (meaning.field == field && (meaning.table == nullptr || meaning.table == &table))
      return meaning.text;
  }
  return "";
}

}  // namespace

std::string_view meaning_of(const TableSchema& table) { return find(table, ""); }

std::string_view meaning_of(const TableSchema& table, std::string_view field) {
  return meaning_of(table).empty() ? "" : find(table, field);
}

}  // namespace kernlane::sql
