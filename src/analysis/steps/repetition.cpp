// Two searches propose loops. One finds an exact period. The other cuts at each occurrence of one
// launch, and so bears with odd turns and with launches that change places. Loops nest, as layers
// do in a step, so there can be several to choose from.

#include "analysis/steps/repetition.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "base/key_map.h"

namespace kernlane {
namespace {

constexpr size_t kFewestTurns = 3;

using Symbols = std::vector<uint32_t>;

struct Loop {
  size_t period = 0;
  size_t sample = 0;  // Where a regular turn starts.
  double share = 0;   // Of the work, in regular turns.
  // The launch that starts each turn. Without one the loop is exact, from `sample` to `end`.
  std::optional<uint32_t> anchor;
  size_t end = 0;  // Of the last regular turn that another one follows.
};

// Numbers the contents from 0.
Symbols number_contents(std::span<const LoopEvent> events) {
  KeyMap<uint32_t, uint32_t> numbers;
  Symbols symbols;
  symbols.reserve(events.size());
  for (const LoopEvent& event : events) {
    symbols.push_back(
        numbers.get(event.content, [&] { return static_cast<uint32_t>(numbers.size()); }));
  }
  return symbols;
}

// By the prefix function of Knuth, Morris and Pratt.
size_t shortest_period(std::span<const uint32_t> symbols) {
  std::vector<uint32_t> borders(symbols.size(), 0);
  for (size_t index = 1; index < symbols.size(); ++index) {
    uint32_t border = borders[index - 1];
    while (border > 0 && symbols[index] != symbols[border]) border = borders[border - 1];
    borders[index] = border + (symbols[index] == symbols[border] ? 1 : 0);
  }
  return symbols.size() - borders.back();
}

// The period of what is left without `margin` events at either end, followed as far as it holds.
std::optional<Loop> find_exact_loop(const LoopEvents& events, const Symbols& symbols,
                                    size_t margin) {
  size_t first = margin;
  size_t end = symbols.size() - margin;
  const size_t period = shortest_period(std::span(symbols).subspan(first, end - first));
  if (2 * period > end - first) return std::nullopt;
  while (first > 0 && symbols[first - 1] == symbols[first - 1 + period]) --first;
  while (end < symbols.size() && symbols[end] == symbols[end - period]) ++end;
  const size_t turns = (end - first) / period;
  if (turns < kFewestTurns) return std::nullopt;
  return Loop{.period = period,
              .sample = first,
              .share = events.share(first, end),
              .end = first + ((turns - 1) * period)};
}

// Calls visit(symbol, first, end, content) for the stretch between each two occurrences of a
// symbol. The content is a sum, so the order within the stretch does not matter.
template <class Visit>
void for_each_stretch(const Symbols& symbols, size_t distinct, const Visit& visit) {
  struct Occurrence {
    size_t place = SIZE_MAX;
    uint64_t sum = 0;
  };
  std::vector<Occurrence> latest(distinct);
  uint64_t sum = 0;
  for (size_t place = 0; place < symbols.size(); ++place) {
    Occurrence& last = latest[symbols[place]];
    if (last.place != SIZE_MAX) visit(symbols[place], last.place, place, sum - last.sum);
    last = {place, sum};
    sum += KeyHash()(symbols[place] + 1ULL);
  }
}

std::vector<Loop> find_anchored_loops(const LoopEvents& events, const Symbols& symbols) {
  struct Candidate {
    uint64_t content = 0;
    size_t votes = 0;
    size_t stretches = 0;
    size_t regular = 0;
    Loop loop;
  };
  std::vector<Candidate> candidates(size_t{std::ranges::max(symbols)} + 1);
  // Boyer and Moore's vote finds the content that most stretches have, if there is one.
  for_each_stretch(symbols, candidates.size(),
                   [&](uint32_t symbol, size_t, size_t, uint64_t content) {
                     Candidate& candidate = candidates[symbol];
                     if (candidate.votes == 0) candidate.content = content;
                     content == candidate.content ? ++candidate.votes : --candidate.votes;
                     ++candidate.stretches;
                   });
  for_each_stretch(symbols, candidates.size(),
                   [&](uint32_t symbol, size_t first, size_t end, uint64_t content) {
                     Candidate& candidate = candidates[symbol];
                     if (content != candidate.content) return;
                     if (candidate.regular++ == 0)
                       candidate.loop = {.period = end - first, .sample = first, .anchor = symbol};
                     candidate.loop.share += events.share(first, end);
                     candidate.loop.end = end;
                   });
  std::vector<Loop> loops;
  for (Candidate& candidate : candidates) {
    if (candidate.regular + 1 < kFewestTurns || 5 * candidate.regular < 3 * candidate.stretches)
      continue;
    // No anchor follows the last turn, so that is in no stretch.
    Loop& loop = candidate.loop;
    loop.share += events.share(loop.end, std::min(symbols.size(), loop.end + loop.period));
    loops.push_back(loop);
  }
  return loops;
}

// Whether a turn launches several kernels and waits for the GPU, as a layer seldom does.
bool is_step_like(const LoopEvents& events, const Loop& loop) {
  constexpr size_t kSeveral = 2;
  std::set<uint32_t> kernels;
  bool waits = false;
  for (const LoopEvent& event : events.all().subspan(loop.sample, loop.period)) {
    if (event.has_kernel && kernels.size() < kSeveral) kernels.insert(event.content);
    waits = waits || event.waits;
  }
  return waits && kernels.size() == kSeveral;
}

// The outermost loop, unless that only adds a little to one that looks like a step already, as
// printing a result at every tenth step does.
std::optional<Loop> choose_loop(const LoopEvents& events, std::vector<Loop> loops) {
  std::erase_if(loops, [](const Loop& loop) { return loop.share < kMostOfTheWork; });
  if (loops.empty()) return std::nullopt;
  std::ranges::stable_sort(loops, std::greater(), [](const Loop& loop) {
    return std::tuple(loop.period, loop.end - loop.sample, -static_cast<int64_t>(loop.sample));
  });
  const Loop& outer = loops.front();
  const auto inner = std::ranges::find_if(loops, [&](const Loop& loop) {
    return 3 * loop.period <= outer.period && loop.share >= 0.75 * std::min(outer.share, 1.0);
  });
  return inner != loops.end() && is_step_like(events, *inner) ? *inner : outer;
}

// Where each turn starts. The last is not known to be whole.
std::vector<size_t> list_starts(const Symbols& symbols, const Loop& loop) {
  std::vector<size_t> starts;
  if (!loop.anchor) {
    for (size_t place = loop.sample; place <= loop.end; place += loop.period)
      starts.push_back(place);
    return starts;
  }
  // The first turn often launches a little more, to set things up.
  size_t first = loop.sample;
  for (size_t back = 1; back <= std::min(loop.sample, loop.period * 3 / 2); ++back) {
    if (symbols[loop.sample - back] != *loop.anchor) continue;
    if (back > loop.period) first -= back;
    break;
  }
  for (size_t place = first; place <= loop.end; ++place) {
    if (symbols[place] == *loop.anchor) starts.push_back(place);
  }
  return starts;
}

// A loop can be cut at any point of its turn. This takes the cut that gives the most whole turns,
// and of those one after a wait for the GPU, and where the host pauses longest.
std::vector<size_t> cut_turns(const LoopEvents& events, const Symbols& symbols, const Loop& loop) {
  std::vector<size_t> cuts = list_starts(symbols, loop);
  const size_t period = loop.period;
  const std::span turn = std::span(symbols).subspan(loop.sample, period);
  size_t before = 0;
  while (before + 1 < period && before < cuts.front() &&
         symbols[cuts.front() - 1 - before] == turn[period - 1 - before])
    ++before;
  size_t after = 0;
  while (after + 1 < 2 * period && cuts.back() + after < symbols.size() &&
         symbols[cuts.back() + after] == turn[after % period])
    ++after;
  const bool is_last_whole = before + after >= period;
  const size_t slack = is_last_whole ? before + after - period : before + after;
  if (is_last_whole) cuts.push_back(cuts.back() + period);

  const size_t middle = cuts[(cuts.size() - 1) / 2] - before;
  const auto fitness = [&](size_t shift) {
    const LoopEvent& last = events.all()[middle + shift - 1];
    const LoopEvent& next = events.all()[middle + shift];
    return std::tuple(last.waits, !next.waits, next.host.start - last.host.end);
  };
  size_t best = 0;
  for (size_t shift = 1; shift <= slack && middle + shift < symbols.size(); ++shift) {
    if (fitness(shift) > fitness(best)) best = shift;
  }
  for (size_t& cut : cuts) cut = cut - before + best;
  return cuts;
}

}  // namespace

std::vector<size_t> find_repetition(const LoopEvents& events) {
  if (events.all().size() < kFewestTurns) return {};
  const Symbols symbols = number_contents(events.all());
  std::vector<Loop> loops = find_anchored_loops(events, symbols);
  for (const size_t margin : {symbols.size() / 4, size_t{0}}) {
    if (const std::optional<Loop> exact = find_exact_loop(events, symbols, margin))
      loops.push_back(*exact);
  }
  const std::optional<Loop> loop = choose_loop(events, std::move(loops));
  if (!loop) return {};
  std::vector<size_t> cuts = cut_turns(events, symbols, *loop);
  if (cuts.size() <= kFewestTurns) cuts.clear();
  return cuts;
}

}  // namespace kernlane
