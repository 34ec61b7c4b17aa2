#pragma once

#include <cstdint>

#include "base/output.h"
#include "result/table.h"

namespace kernlane {

enum class Format : uint8_t { kTable, kCsv, kJson, kMarkdown, kDot };

struct Style {
  Format format = Format::kTable;
  size_t width = 100;
  bool color = false;
  bool unicode = false;
};

void render(const ResultTable& table, const Style& style, Output& output);
// In JSON, an object of tables. In CSV, one table whose `section` column tells them apart.
void render(const Document& document, const Style& style, Output& output);

}  // namespace kernlane
