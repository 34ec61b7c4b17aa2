#include "sql/functions.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "base/demangle.h"
#include "base/parse.h"
#include "model/arguments.h"

namespace kernlane::sql {
namespace {

using Values = std::span<sqlite3_value*>;

bool has_null(Values values) {
  return std::ranges::any_of(
      values, [](sqlite3_value* value) { return sqlite3_value_type(value) == SQLITE_NULL; });
}

std::string_view text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {text, static_cast<size_t>(sqlite3_value_bytes(value))};
}

double number_of(sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
    throw std::runtime_error("median, percentile, stddev and busy_ns take only numbers");
  return sqlite3_value_double(value);
}

void give_text(sqlite3_context* call, std::string_view text) {
  sqlite3_result_text64(call, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

// No exception may pass through SQLite.
template <class Action>
void guarded(sqlite3_context* call, const Action& action) {
  try {
    action();
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(call);
  } catch (const std::exception& error) {
    sqlite3_result_error(call, error.what(), -1);
  }
}

// NULL in gives NULL out, and an aggregate passes over it.
template <void (*Function)(sqlite3_context*, Values)>
void call_unless_null(sqlite3_context* call, int count, sqlite3_value** first) {
  const Values values(first, static_cast<size_t>(count));
  if (!has_null(values)) guarded(call, [&] { Function(call, values); });
}

void match(sqlite3_context* call, Values values) {
  std::unique_ptr<re2::RE2> compiled;
  const auto* pattern = static_cast<const re2::RE2*>(sqlite3_get_auxdata(call, 0));
  if (pattern == nullptr) {
    compiled = std::make_unique<re2::RE2>(std::string(text_of(values[0])), re2::RE2::Quiet);
    if (!compiled->ok()) throw std::runtime_error("REGEXP has a bad pattern: " + compiled->error());
    pattern = compiled.get();
  }
  const std::string_view text = text_of(values[1]);
  sqlite3_result_int(call, re2::RE2::PartialMatch({text.data(), text.size()}, *pattern) ? 1 : 0);
  if (compiled) {
    sqlite3_set_auxdata(call, 0, compiled.release(),
                        [](void* kept) { delete static_cast<re2::RE2*>(kept); });
  }
}

void demangle_symbol(sqlite3_context* call, Values values) {
  give_text(call, demangle(text_of(values[0])));
}

void look_up_argument(sqlite3_context* call, Values values) {
  const Trace& trace = *static_cast<const Trace*>(sqlite3_user_data(call));
  const int64_t set = sqlite3_value_int64(values[0]);
  if (sqlite3_value_type(values[0]) != SQLITE_INTEGER)
    throw std::runtime_error("arg takes an arguments_id and a key");
  if (set < 0 || set > UINT32_MAX) return;
  const std::string_view key = text_of(values[1]);
  for (const ArgumentId id : arguments_in(trace, {static_cast<uint32_t>(set)})) {
    if (trace.strings[trace.arguments.key[id]] != key) continue;
    const std::string_view text = trace.strings[trace.arguments.value[id]];
    if (trace.arguments.kind[id] == ArgumentKind::kNumber) {
      if (const auto integer = parse_whole<int64_t>(text))
        return sqlite3_result_int64(call, *integer);
      if (const auto real = parse_whole<double>(text)) return sqlite3_result_double(call, *real);
    }
    return give_text(call, text);
  }
}

// Between the two nearest values, in proportion.
struct Percentile {
  std::vector<double> numbers;
  double percent = 50;

  void add(Values values) {
    if (values.size() == 2) {
      const double asked = number_of(values[1]);
      if (asked < 0 || asked > 100 || (!numbers.empty() && asked != percent))
        throw std::runtime_error("percentile takes one percentage, from 0 to 100, for all rows");
      percent = asked;
    }
    numbers.push_back(number_of(values[0]));
  }

  void finish(sqlite3_context* call) {
    if (numbers.empty()) return;
    const double place = percent * static_cast<double>(numbers.size() - 1) / 100;
    const auto below = numbers.begin() + static_cast<ptrdiff_t>(place);
    std::ranges::nth_element(numbers, below);
    const double part = place - std::floor(place);
    if (part == 0) return sqlite3_result_double(call, *below);
    sqlite3_result_double(call,
                          std::lerp(*below, *std::min_element(below + 1, numbers.end()), part));
  }
};

// Of a sample, by Welford's method.
struct Deviation {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(Values values) {
    const double number = number_of(values[0]);
    const double step = number - mean;
    mean += step / ++count;
    squares += step * (number - mean);
  }

  void finish(sqlite3_context* call) const {
    sqlite3_result_double(call, count < 2 ? 0 : std::sqrt(squares / (count - 1)));
  }
};

// The length of a union of intervals.
struct BusyTime {
  std::vector<TimeSpan> spans;

  void add(Values values) {
    for (sqlite3_value* value : values) number_of(value);
    spans.push_back({sqlite3_value_int64(values[0]), sqlite3_value_int64(values[1])});
  }

  void finish(sqlite3_context* call) {
    std::ranges::sort(spans, {}, &TimeSpan::start);
    Nanos busy = 0;
    for (Nanos reached = kEarliest; const TimeSpan span : spans) {
      const Nanos start = std::max(span.start, reached);
      if (span.end <= start) continue;
      Nanos length = 0;
      if (__builtin_sub_overflow(span.end, start, &length) ||
          __builtin_add_overflow(busy, length, &busy))
        throw std::runtime_error("integer overflow");
      reached = span.end;
    }
    sqlite3_result_int64(call, busy);
  }
};

// SQLite keeps a zeroed pointer for each group, and always calls finish_group to end it.
template <class State>
void add_to_group(sqlite3_context* call, Values values) {
  auto** state = static_cast<State**>(sqlite3_aggregate_context(call, sizeof(State*)));
  if (state == nullptr) throw std::bad_alloc();
  if (*state == nullptr) *state = new State();
  (*state)->add(values);
}

template <class State>
void finish_group(sqlite3_context* call) {
  auto** kept = static_cast<State**>(sqlite3_aggregate_context(call, 0));
  const std::unique_ptr<State> state(kept == nullptr ? nullptr : *kept);
  if (state) guarded(call, [&] { state->finish(call); });
}

constexpr int kFlags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;

void check(int status) {
  if (status != SQLITE_OK) throw std::bad_alloc();
}

template <class State>
void add_aggregate(sqlite3* connection, const char* name, int count) {
  check(sqlite3_create_function(connection, name, count, kFlags, nullptr, nullptr,
                                call_unless_null<add_to_group<State>>, finish_group<State>));
}

}  // namespace

void add_functions(sqlite3* connection, const Trace& trace) {
  const auto add_scalar = [&](const char* name, int count, auto function) {
    check(sqlite3_create_function(connection, name, count, kFlags, const_cast<Trace*>(&trace),
                                  function, nullptr, nullptr));
  };
  add_scalar("regexp", 2, call_unless_null<match>);
  add_scalar("demangle", 1, call_unless_null<demangle_symbol>);
  add_scalar("arg", 2, call_unless_null<look_up_argument>);
  add_aggregate<Percentile>(connection, "median", 1);
  add_aggregate<Percentile>(connection, "percentile", 2);
  add_aggregate<Deviation>(connection, "stddev", 1);
  add_aggregate<BusyTime>(connection, "busy_ns", 2);
}

}  // namespace kernlane::sql
