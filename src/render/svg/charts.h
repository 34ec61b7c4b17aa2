#pragma once

// Charts of result tables. They fill the width that they are given without scaling their text, and
// take their colours from the style sheet. However many rows a table has, its chart is small.

#include "render/html_markup.h"
#include "render/network_rows.h"
#include "result/table.h"

namespace kernlane {

// Each of these takes the report of its name, which must have rows.
void draw_breakdown(Markup& out, const ResultTable& breakdown);
void draw_steps(Markup& out, const ResultTable& steps);

// Bins of `low_ns`, `high_ns`, `calls`, and the `start_ns`, `end_ns` and `record` of the longest in
// each. They are equally wide on a linear or a logarithmic scale.
void draw_histogram(Markup& out, const ResultTable& bins, bool is_logarithmic, double median);

// Rows of the kernels report.
bool is_on_roofline(const KeyedRow& kernel);
void draw_roofline(Markup& out, std::span<const KeyedRow> kernels);

// Shaded by each layer's share of the time.
void draw_network(Markup& out, const NetworkRows& network);

// Slices of `kind`, `name`, `start_ns`, `end_ns`, `count` and `busy_ns`, in the order of their
// `row`, which belongs to a `track` (with a `label`) of a `group` (with a `title`). The findings of
// diagnosis_table() are marked above them.
void draw_timeline(Markup& out, const ResultTable& slices, TimeSpan shown,
                   const ResultTable& diagnosis);

}  // namespace kernlane
