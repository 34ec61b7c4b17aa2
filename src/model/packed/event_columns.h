#pragma once

// The columns of events as they are packed. What other tables say of a GPU operation is put beside
// it, since its row number differs from slice to slice.

#include "model/packed/packed_table.h"
#include "model/trace.h"

namespace kernlane {

struct OpCopies {
  OpCopies() = default;
  explicit OpCopies(const Trace& trace);
  void restore(Copies& copies) const;

  Column<GpuOpId, int64_t> bytes;  // Negative for what is no copy or set.
  Column<GpuOpId, MemoryKind> from_memory;
  Column<GpuOpId, MemoryKind> to_memory;
};

struct OpCaptures {
  OpCaptures() = default;
  explicit OpCaptures(const Trace& trace);
  void restore(Replays& replays) const;

  Column<GpuOpId, ThreadId> thread;
  Column<GpuOpId, Nanos> time;
};

struct Launches {
  void find(const Trace& trace);
  // Gives each operation a call of its own.
  void restore(Trace& trace) const;

  Column<GpuOpId, Nanos> time;  // Without a call, the operation's own start.
  Column<GpuOpId, ThreadId> thread;
};

// Places in the lists below. Only operations and calls have a correlation.
inline constexpr size_t kTimeColumn = 0;
inline constexpr size_t kCorrelationColumn = 1;

PackedTable::Columns op_columns(GpuOps& ops, OpCopies* copies, OpCaptures* captures);
PackedTable::Columns call_columns(ApiCalls& calls);
PackedTable::Columns range_columns(Ranges& ranges);
PackedTable::Columns launch_columns(Launches& launches, GpuOps& ops, OpCaptures& captures);

PackedTable::Columns every_column(GpuOps& table);
PackedTable::Columns every_column(ApiCalls& table);
PackedTable::Columns every_column(Ranges& table);
PackedTable::Columns every_column(Copies& table);
PackedTable::Columns every_column(Replays& table);

}  // namespace kernlane
