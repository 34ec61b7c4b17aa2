#include "formats/nsys/string_ids.h"

#include <fmt/core.h>

namespace kernlane::nsys {

StringIds::StringIds(Tables& tables, SourceWriter& writer, bool are_wanted)
    : writer_(writer), are_wanted_(are_wanted) {
  if (!are_wanted) return;
  tables.for_each("StringIds", {"id", {"value", Storage::kText}}, [&](const Record& row) {
    const std::string_view text = row.text("value");
    places_.emplace(static_cast<uint64_t>(row.integer("id")), Place{texts_.size(), text.size()});
    texts_ += text;
  });
}

std::optional<std::string_view> StringIds::find(int64_t id) const {
  if (!are_wanted_) return "";
  const auto found = places_.find(static_cast<uint64_t>(id));
  if (found == places_.end()) return std::nullopt;
  return std::string_view(texts_).substr(found->second.offset, found->second.size);
}

field::String StringIds::send(int64_t id) {
  if (const auto text = find(id)) return of_text(*text);
  ++missing_;
  return of_text(fmt::format("<missing name {}>", id));
}

}  // namespace kernlane::nsys
