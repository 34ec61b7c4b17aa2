#include <fmt/format.h>

#include <map>

#include "analysis/launched_work.h"
#include "analysis/reports.h"
#include "analysis/tally.h"
#include "base/demangle.h"
#include "model/meta.h"

namespace kernlane {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The frames between the user's code and the recorder.
bool is_plumbing(std::string_view object, std::string_view function) {
  const auto starts = [](std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return text.starts_with(prefix); });
  };
  return starts(file_name(object), {"libkernlane-inject", "libcupti", "libcuda.", "libcudart"}) ||
         starts(function, {"__cuda", "libcudart_static", "__device_stub__", "cudaError cuda",
                           "cudaLaunch", "cudaMem", "cudaGraph", "cudaDevice", "cudaStream",
                           "cudaEvent", "__wrapper__device_stub"});
}

// The call stacks of a trace as text. Equal stacks of different processes are one.
class StackTexts {
 public:
  explicit StackTexts(const Trace& trace) {
    std::multimap<std::pair<std::string_view, uint64_t>, meta::Symbol> symbols;
    trace.for_each_detail<meta::Symbol>([&](SourceId /*source*/, const meta::Symbol& symbol) {
      // Each of several recordings has its own copy.
      if (symbols.count({symbol.object, symbol.address}) == symbol.level)
        symbols.insert({{symbol.object, symbol.address}, symbol});
    });
    std::map<std::pair<SourceId, uint32_t>, std::vector<Frame>> frames;
    trace.for_each_detail<meta::StackFrame>([&](SourceId source, const meta::StackFrame& frame) {
      std::vector<Frame>& stack = frames[{source, frame.stack}];
      const auto [first, end] = symbols.equal_range({frame.object, frame.address});
      if (first == end) add_frame({.object = frame.object, .address = frame.address}, stack);
      for (auto symbol = first; symbol != end; ++symbol) add_frame(symbol->second, stack);
    });
    for (const auto& [key, stack] : frames) {
      std::string text;
      for (const Frame& frame : stack)
        text.append(text.empty() ? "" : kSeparator).append(frame.text());
      const StringId id = ids_[key] = texts_.intern(text);
      if (id.value == stacks_.size()) stacks_.push_back(stack);
    }
  }

  StringId find(SourceId source, uint32_t stack) const {
    const auto found = ids_.find({source, stack});
    return found != ids_.end() ? found->second : StringId{};
  }
  std::string whole(StringId id) const { return std::string(texts_[id]); }
  std::string innermost(StringId id) const {
    return stacks_[id.value].empty() ? "" : stacks_[id.value].front().text();
  }

  // Short enough for a terminal: source lines where they are known, and else functions.
  std::string outline(StringId id) const {
    constexpr size_t kFrames = 4;
    const std::vector<Frame>& stack = stacks_[id.value];
    std::string text;
    for (const Frame& frame : std::span(stack).first(std::min(kFrames, stack.size()))) {
      const std::string function = frame.function.substr(0, frame.function.find_first_of("<(", 1));
      text.append(text.empty() ? "" : kSeparator)
          .append(frame.has_line || function.empty() ? frame.place : function);
    }
    return text;
  }

 private:
  static constexpr std::string_view kSeparator = " <- ";

  struct Frame {
    std::string function;
    std::string place;
    bool has_line;

    std::string text() const {
      return function.empty() ? place : fmt::format("{} at {}", function, place);
    }
  };

  static void add_frame(const meta::Symbol& symbol, std::vector<Frame>& stack) {
    const std::string function = demangle(symbol.function);
    if (stack.empty() && is_plumbing(symbol.object, function)) return;
    const bool has_line = !symbol.file.empty();
    stack.push_back({function,
                     has_line ? fmt::format("{}:{}", file_name(symbol.file), symbol.line)
                              : fmt::format("{}+{:#x}", file_name(symbol.object), symbol.address),
                     has_line});
  }

  StringPool texts_;
  std::vector<std::vector<Frame>> stacks_;
  std::map<std::pair<SourceId, uint32_t>, StringId> ids_;
};

}  // namespace

ResultTable stacks_report(const Scope& scope) {
  const Trace& trace = scope.trace;
  const ApiCalls& calls = trace.api_calls;
  const StackTexts texts(trace);
  KeyMap<Key<2>, StringId> stack_of_call;
  trace.for_each_detail<meta::CallStack>([&](SourceId source, const meta::CallStack& row) {
    stack_of_call.get({source.value, row.correlationId},
                      [&] { return texts.find(source, row.stack); });
  });
  Column<ApiCallId, GpuWork> launched(calls.size(), GpuWork{});
  for (const GpuOpId op : trace.gpu_ops.ids()) {
    const ApiCallId call = trace.gpu_ops.launch[op];
    if (call.valid() && scope.has_place_of(op))
      launched[call].add({1, trace.gpu_ops.end[op] - trace.gpu_ops.start[op]});
  }

  Tally tally(scope, Tally::Of::kThreads);
  std::vector<GpuWork> work;
  scope.api_calls().for_each([&](ApiCallId call) {
    const SourceId source = trace.processes.source[trace.threads.process[calls.thread[call]]];
    const StringId stack =
        stack_of_call.get({source.value, calls.correlation[call]}, [] { return StringId{}; });
    if (!stack.valid()) return;
    const size_t group =
        tally.add({calls.name[call], stack.value}, tally.place_of(calls.thread[call]),
                  calls.end[call] - calls.start[call]);
    entry_for(work, group).add(launched[call]);
  });

  ResultTable table =
      tally.make_table("stacks", "Calls by call stack",
                       "The trace has no call stacks. `kernlane record --backtrace` makes them.");
  table.add_fields({{"name", "Call"},
                    {"caller", "", Unit::kText, Priority::kDataOnly},
                    {"outline", "Called from", Unit::kProse},
                    {"stack", "", Unit::kText, Priority::kDataOnly}});
  add_statistics_fields(table);
  table.add_fields({{"gpu_ops", "GPU ops", Unit::kCount, Priority::kLow},
                    {"gpu_ns", "GPU time", Unit::kNanos, Priority::kVital}});
  for (const Tally::Group& group : tally.finish()) {
    const StringId stack{group.subject.first};
    tally.add_place(table, group.place);
    table.add_cells({scope.text(group.subject.name), table.keep(texts.innermost(stack)),
                     table.keep(texts.outline(stack)), table.keep(texts.whole(stack))});
    add_statistics(table, group);
    table.add_cells({work[group.number].operations, work[group.number].duration});
  }
  return table;
}

}  // namespace kernlane
