#pragma once

// Tables about a source itself. They travel with its records, so a .klt keeps them.

#include "model/schema.h"

// clang-format off
#define KERNLANE_SOURCE(C) C(Text, name) C(Text, format) C(Text, version)
#define KERNLANE_WINDOW(C) C(Time, from) C(Time, to)
#define KERNLANE_LOSS(C) C(Text, name) C(I64, count) C(Text, meaning) C(U32, partial)
#define KERNLANE_SOURCE_END(C)

// Source: where the records first came from. Window: the source was cut to this stretch of time.
// Loss: what a reader or recorder could not keep. SourceEnd: no record of the source is missing
// because the file ended early.
#define KERNLANE_META_TABLES(T) \
  T(Source, "Source", "", 0, KERNLANE_SOURCE) \
  T(Window, "Window", "", 0, KERNLANE_WINDOW) \
  T(Loss, "Loss", "", 0, KERNLANE_LOSS) \
  T(SourceEnd, "SourceEnd", "", 0, KERNLANE_SOURCE_END)
// clang-format on

namespace kernlane::meta {

KERNLANE_META_TABLES(KERNLANE_ROW_STRUCT)

bool is_meta(const TableSchema& table);

}  // namespace kernlane::meta
