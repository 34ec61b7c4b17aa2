#pragma once

// One writer for each format, and what they share.

#include <functional>
#include <string>

#include "render/render.h"

namespace kernlane {

void write_csv(const ResultTable& table, Output& output);
void write_csv(const Document& document, Output& output);
void write_json(const ResultTable& table, Output& output);
void write_json(const Document& document, Output& output);
void write_markdown(const ResultTable& table, Output& output);
void write_dot(const ResultTable& table, Output& output);
void write_text(const ResultTable& table, const Style& style, Output& output);

// Appends the text of one row. Called on many threads at once.
using RowWriter = std::function<void(size_t row, std::span<const Cell> cells, std::string& text)>;
// Formats the first `count` rows on all threads and writes them in order, in bounded memory.
void write_rows(const ResultTable& table, size_t count, const RowWriter& writer, Output& output);

}  // namespace kernlane
