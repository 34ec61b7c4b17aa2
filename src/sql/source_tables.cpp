// The tables that describe the input: its sources, their properties, and what was lost.

#include "sql/catalog.h"

namespace kernlane::sql {
namespace {

using enum ColumnType;

void add_sources(const Trace& trace, Tables& tables) {
  const std::vector<Source>& sources = trace.sources;
  const auto text = [&](std::string Source::* member) {
    return [&sources, member](RowNumber row) { return unless_empty(sources[row].*member); };
  };
  const auto time = [&](Nanos TimeSpan::* member) {
    return [&trace, member](RowNumber row) {
      const TimeSpan span = trace.sources[row].span;
      return span.empty() ? Value{} : time_since(origin_of(trace), span.*member);
    };
  };
  Table& table = tables.emplace_back("sources", "The inputs: one process's records in one file",
                                     [&] { return sources.size(); });
  table.columns.insert(
      table.columns.end(),
      {{"name", kText, "The file that first held it", text(&Source::name)},
       {"format", kText, "That file's format", text(&Source::format)},
       {"version", kText, "The version of the format", text(&Source::version)},
       {"host", kText, "The machine that it ran on", text(&Source::host)},
       {"process_id", kInteger, "Its main process",
        [&](RowNumber row) { return Value{int64_t{sources[row].process.value}}; }, 0, "processes"},
       {"start_ns", kInteger, "When its first record began", time(&TimeSpan::start)},
       {"end_ns", kInteger, "When its last record ended", time(&TimeSpan::end)},
       {"clock_origin", kInteger, "What its own clock read at the trace's start, in nanoseconds",
        [&](RowNumber /*row*/) { return trace.span.empty() ? Value{} : Value{trace.span.start}; }},
       {"ended", kInteger, "Whether it has its end mark",
        [&](RowNumber row) { return Value{int64_t{sources[row].ended}}; }}});
  table.add_duration();
}

void add_properties(const Trace& trace, Tables& tables) {
  struct Property {
    int64_t source;
    std::string_view key;
    std::string_view value;
  };
  const Lazy<std::vector<Property>> properties([&trace] {
    std::vector<Property> all;
    for (int64_t number = 0; const Source& source : trace.sources) {
      for (const auto& [key, value] : source.properties) all.push_back({number, key, value});
      ++number;
    }
    return all;
  });
  const auto read = [&](auto member) {
    return [properties, member](RowNumber row) { return Value{(*properties)[row].*member}; };
  };
  Table& table = tables.emplace_back("properties", "What else each file says of its run",
                                     [properties] { return properties->size(); });
  table.columns.insert(
      table.columns.end(),
      {{"source_id", kInteger, "Its source", read(&Property::source), 0, "sources"},
       {"key", kText, "Its name", read(&Property::key)},
       {"value", kText, "Its value", read(&Property::value)}});
}

void add_losses(const Trace& trace, Tables& tables) {
  const std::vector<Loss>& losses = trace.losses.all();
  Table& table = tables.emplace_back("losses", "What was dropped, untimed, repaired or unpaired",
                                     [&] { return losses.size(); });
  // Linking finds some of them.
  table.needs = kLinks;
  table.columns.insert(
      table.columns.end(),
      {{"name", kText, "Its name", [&](RowNumber row) { return unless_empty(losses[row].name); }},
       {"count", kInteger, "How often it happened",
        [&](RowNumber row) { return Value{losses[row].count}; }},
       {"meaning", kText, "What it means for the results",
        [&](RowNumber row) { return unless_empty(losses[row].meaning); }}});
}

}  // namespace

void add_source_tables(const Trace& trace, Tables& tables) {
  add_sources(trace, tables);
  add_properties(trace, tables);
  add_losses(trace, tables);
}

}  // namespace kernlane::sql
