#include "view/routes.h"

#include <fmt/core.h>

#include <cmath>

#include "base/parse.h"
#include "view/table_json.h"

namespace kernlane::view {
namespace {

int64_t parse_integer(std::string_view name, std::string_view text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_whole<int64_t>(text);
  if (!value) bad_request(fmt::format("{} takes a whole number, not '{}'", name, text));
  if (*value < least || *value > most)
    bad_request(fmt::format("{} must be from {} to {}, not {}", name, least, most, *value));
  return *value;
}

}  // namespace

void bad_request(const std::string& message) { throw HttpError(400, message); }
void not_found(const std::string& message) { throw HttpError(404, message); }

std::string Request::text(std::string_view name) const {
  const auto found = parameters_.find(name);
  if (found == parameters_.end()) bad_request(fmt::format("the parameter {} is missing", name));
  return found->second;
}

std::optional<std::string> Request::optional_text(std::string_view name) const {
  return has(name) ? std::optional(text(name)) : std::nullopt;
}

std::vector<std::string> Request::texts(std::string_view name) const {
  std::vector<std::string> all;
  for (auto [next, end] = parameters_.equal_range(name); next != end; ++next)
    all.push_back(next->second);
  return all;
}

int64_t Request::integer(std::string_view name, int64_t least, int64_t most) const {
  return parse_integer(name, text(name), least, most);
}

std::optional<int64_t> Request::optional_integer(std::string_view name, int64_t least,
                                                 int64_t most) const {
  return has(name) ? std::optional(integer(name, least, most)) : std::nullopt;
}

std::vector<int64_t> Request::integers(std::string_view name, int64_t least, int64_t most) const {
  const std::string list = optional_text(name).value_or("");
  std::vector<int64_t> all;
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    all.push_back(
        parse_integer(name, std::string_view(list).substr(start, end - start), least, most));
    start = end + 1;
  }
  return all;
}

double Request::number(std::string_view name) const {
  const std::optional<double> value = parse_whole<double>(text(name));
  if (!value || !std::isfinite(*value))
    bad_request(fmt::format("{} takes a number, not '{}'", name, text(name)));
  return *value;
}

Reply Reply::table(const ResultTable& table) {
  Json written;
  write_table(written, table);
  return json(written);
}

Reply Reply::document(const Document& document) {
  Json written;
  write_document(written, document);
  return json(written);
}

const Routes::Handler* Routes::find(std::string_view path) const {
  const auto found = handlers_.find(path);
  return found == handlers_.end() ? nullptr : &found->second;
}

}  // namespace kernlane::view
