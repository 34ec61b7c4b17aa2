#include "view/question.h"

#include <sstream>

namespace kernlane::view {
namespace {

std::vector<std::string> words_of(const Request& request, std::string_view name) {
  std::vector<std::string> words;
  std::istringstream list(request.optional_text(name).value_or(""));
  for (std::string word; std::getline(list, word, ',');) words.push_back(word);
  return words;
}

std::vector<uint32_t> numbers_of(const Request& request, std::string_view name) {
  const std::vector<int64_t> numbers = request.integers(name, 0, UINT32_MAX);
  return {numbers.begin(), numbers.end()};
}

}  // namespace

Question question_of(const Session& session, const Request& request) {
  Question question = session.question();
  Filter& filter = question.filter;
  filter.window.from = request.optional_integer("from", 0);
  filter.window.to = request.optional_integer("to", 0);
  if (filter.window.to && *filter.window.to <= filter.window.from.value_or(0))
    bad_request("the window must end later than it starts");
  filter.devices = numbers_of(request, "device");
  filter.streams = numbers_of(request, "stream");
  filter.processes = words_of(request, "process");
  filter.range = request.optional_text("range");
  filter.name = request.optional_text("match");
  if (filter.name) check_pattern(*filter.name);
  for (const std::string& key : words_of(request, "by")) {
    const auto found = grouping_keys().find(key);
    if (found == grouping_keys().end()) bad_request("rows cannot be grouped by " + key);
    question.by.*(found->second) = true;
  }
  return question;
}

}  // namespace kernlane::view
