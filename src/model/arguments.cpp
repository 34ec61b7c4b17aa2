#include "model/arguments.h"

namespace kernlane {

StringId find_argument(const Trace& trace, ArgumentSetId set, std::string_view key) {
  for (const ArgumentId argument : arguments_in(trace, set)) {
    if (trace.strings[trace.arguments.key[argument]] == key) return trace.arguments.value[argument];
  }
  return {};
}

void sort_arguments(Arguments& arguments) {
  if (std::ranges::is_sorted(arguments.set)) return;
  std::vector<Arguments::Row> rows;
  rows.reserve(arguments.size());
  for (const ArgumentId id : arguments.ids())
    rows.push_back({arguments.set[id], arguments.key[id], arguments.value[id], arguments.kind[id]});
  std::ranges::stable_sort(rows, {}, &Arguments::Row::set);
  arguments = {};
  for (const Arguments::Row& row : rows) arguments.append(row);
}

}  // namespace kernlane
