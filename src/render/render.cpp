#include "render/render.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/units.h"
#include "render/writers.h"

namespace kernlane {
namespace {

void write_for_people(const ResultTable& table, const Style& style, Output& output) {
  style.format == Format::kMarkdown ? write_markdown(table, output)
                                    : write_text(table, style, output);
}

// The rows that people see of a digest, and a remark on the rest.
ResultTable abridge(ResultTable table) {
  if (table.digest_rows == 0) return table;
  const size_t all = table.row_count();
  table.limit_rows(table.digest_rows);
  if (const size_t hidden = all - table.row_count(); hidden != 0) {
    const std::string usual = fmt::format("{} more in `kernlane report {}`",
                                          format_count(static_cast<int64_t>(hidden)), table.key);
    table.notes.insert(table.notes.begin(), table.rest_remark.empty() ? usual : table.rest_remark);
  }
  return table;
}

}  // namespace

void write_rows(const ResultTable& table, size_t count, const RowWriter& writer, Output& output) {
  constexpr size_t kRowsPerChunk = 2048;
  // A cache line each, or the threads fight over the strings' lengths.
  struct alignas(64) Slot {
    std::string text;
  };
  std::vector<Slot> slots(pipeline_slots());
  ordered_pipeline((count + kRowsPerChunk - 1) / kRowsPerChunk,
                   [&](size_t chunk, size_t slot) {
                     std::vector<Cell> cells(table.fields.size());
                     slots[slot].text.clear();
                     for (size_t row = chunk * kRowsPerChunk;
                          row < std::min(count, (chunk + 1) * kRowsPerChunk); ++row) {
                       table.read_row(row, cells);
                       writer(row, cells, slots[slot].text);
                     }
                   },
                   [&](size_t /*chunk*/, size_t slot) { output.write(slots[slot].text); });
}

void render(const ResultTable& table, const Style& style, Output& output) {
  if (style.format == Format::kCsv) return write_csv(table, output);
  if (style.format == Format::kJson) return write_json(table, output);
  if (style.format == Format::kDot) return write_dot(table, output);
  write_for_people(table, style, output);
}

void render(const Document& document, const Style& style, Output& output) {
  if (style.format == Format::kCsv) return write_csv(document, output);
  if (style.format == Format::kJson) return write_json(document, output);
  for (bool is_first = true; const ResultTable& table : document) {
    if (table.row_count() == 0 && !table.is_shown_empty) continue;
    if (!std::exchange(is_first, false)) output.write("\n");
    write_for_people(abridge(table), style, output);
  }
}

}  // namespace kernlane
