// What a program that embeds the engine relies on, and the command line cannot show.

#include <gtest/gtest.h>

#include <thread>

#include "base/error.h"
#include "model/activity.h"
#include "sql/engine.h"

namespace kernlane::sql {
namespace {

Cell first_cell(const ResultTable& table) {
  std::vector<Cell> cells(table.fields.size());
  table.read_row(0, cells);
  return cells[0];
}

TEST(Sql, RunsAgainAfterAnInterruptionOrAnError) {
  Trace trace;
  for (const uint32_t pid : {7U, 8U, 7U}) trace.processes.append({.pid = pid});
  Engine engine(trace);
  const Statement join{"SELECT count(*) FROM processes JOIN processes b USING (pid)"};
  EXPECT_EQ(first_cell(engine.run(join)), Cell{int64_t{5}});

  std::stop_source stopper;
  const std::jthread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    stopper.request_stop();
  });
  const Statement endless{
      "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"};
  EXPECT_THROW(engine.run(endless, {.stop = stopper.get_token()}), Interrupted);
  EXPECT_THROW(engine.run(join, {.stop = stopper.get_token()}), Interrupted);
  EXPECT_THROW(engine.run({"SELECT nothing_here FROM processes"}), Error);
  EXPECT_EQ(first_cell(engine.run(join)), Cell{int64_t{5}});
}

TEST(Sql, ResultOutlivesItsTrace) {
  const ResultTable table = [] {
    Trace trace;
    trace.processes.append(
        {.command = trace.strings.intern("a command longer than a short string")});
    return Engine(trace).run({"SELECT command FROM processes"});
  }();
  EXPECT_EQ(first_cell(table), Cell{"a command longer than a short string"});
}

TEST(Sql, NeedsOnlyWhatIsRead) {
  const Needs plain = Engine::needs_of({"SELECT name, duration_ns, process, device FROM kernels"});
  EXPECT_FALSE(plain.links || plain.streams || plain.shapes || plain.grids || plain.copies ||
               plain.statuses || plain.arguments || !plain.details.empty());

  const Needs more =
      Engine::needs_of({"SELECT grid_x FROM kernels WHERE id IN (SELECT bytes FROM cupti_memset)"});
  EXPECT_TRUE(more.shapes && !more.links);
  EXPECT_EQ(more.details, std::vector{&activity::Memset::schema});
}

}  // namespace
}  // namespace kernlane::sql
