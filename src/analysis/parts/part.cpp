#include "analysis/parts/part.h"

#include "analysis/overviews.h"
#include "model/packed/packed_events.h"

namespace kernlane {
namespace {

void add_summary(Scope& scope, Trace& trace, PackedEvents* packed, Part& part) {
  SummaryContent content = find_summary_content(scope, trace, packed);
  // Packed events are linked only now, which can add losses.
  part.outline = outline_of(trace);
  part.run = std::move(content.run);
  const TimeSpan span = scope.trace.span;
  for (ResultTable& section : content.sections)
    part.sections.push_back(part_of(std::exchange(section, {}), span.empty() ? 0 : span.start));
}

}  // namespace

std::optional<Topic> topic_of_report(std::string_view name) {
  if (name == "breakdown") return Topic::kBreakdown;
  if (name == "ranks") return Topic::kRanks;
  if (name == "collectives") return Topic::kCollectives;
  return std::nullopt;
}

Needs needs_of(const Order& order) {
  Needs needs;
  if (compares_ranks(order.topic)) needs = collective_needs();
  if (order.is_survey) return needs;
  return Scope::needs_of(order.question, order.topic == Topic::kSummary ? summary_needs() : needs);
}

Part boil_down(Trace& trace, PackedEvents* packed, const Order& order) {
  Part part{.events = count_events(trace, packed)};
  // The lanes stay on their own clocks, so that the offsets can be told.
  shift_sources(trace, order.lent_base_times);
  if (compares_ranks(order.topic)) part.traffic.lanes = lanes_of(trace);
  shift_sources(trace, order.alignment);
  part.outline = outline_of(trace);
  if (order.is_survey) return part;

  trace.span.include(order.span);
  Question question = order.question;
  question.is_for_part = true;
  const std::optional<std::string>& name = order.question.filter.name;
  if (name && order.is_name_known) trace.strings.intern(*name);
  Scope scope(trace, std::move(question));
  part.knows_name = name && trace.strings.contains(*name);
  part.unmatched_filters = scope.unmatched_filters();
  part.traffic = choose_traffic(scope, std::move(part.traffic.lanes));
  if (order.topic == Topic::kSummary) add_summary(scope, trace, packed, part);
  if (order.topic == Topic::kBreakdown || order.topic == Topic::kRanks)
    part.breakdowns = break_down(scope);
  return part;
}

int64_t count_events(const Trace& trace, const PackedEvents* packed) {
  if (packed != nullptr && packed->is_used()) return static_cast<int64_t>(packed->size());
  return static_cast<int64_t>(trace.gpu_ops.size() + trace.api_calls.size() + trace.ranges.size());
}

}  // namespace kernlane
