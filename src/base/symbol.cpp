#include "base/symbol.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace kernlane {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kAnonymous = "(anonymous namespace)::";

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Where the group that ends the text opens.
size_t opening_of_last(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return kNowhere;
  size_t depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == close) ++depth;
    if (text[at] == open && --depth == 0) return at;
  }
  return kNowhere;
}

// Just past the group that opens at `at`.
size_t end_of_group(std::string_view text, size_t at, char close) {
  const char open = text[at];
  for (size_t depth = 0; at < text.size(); ++at) {
    if (text[at] == open) ++depth;
    if (text[at] == close && --depth == 0) return at + 1;
  }
  return text.size();
}

// A return type ends at the last space outside all brackets.
std::string_view without_return_type(std::string_view name) {
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (letter == '<' || letter == '(' || letter == '{') ++depth;
    if (letter == '>' || letter == ')' || letter == '}') --depth;
    if (letter == ' ' && depth == 0) start = at + 1;
  }
  return depth == 0 ? name.substr(start) : name;
}

// Drops namespaces, ABI tags, casts, and the parameter lists and numbers of lambdas and their
// parents.
std::string without_qualifiers(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    if (rest.starts_with(kAnonymous)) {
      at += kAnonymous.size();
    } else if (rest.starts_with("::{") || rest.starts_with("::operator()")) {
      at = rest[2] == '{' ? end_of_group(name, at + 2, '}')
                          : at + std::string_view("::operator").size();
    } else if (rest.starts_with(" const::")) {
      at += std::string_view(" const").size();
    } else if (rest.starts_with("[abi:")) {
      at = end_of_group(name, at, ']');
    } else if (rest[0] == '(') {
      at = end_of_group(name, at, ')');
    } else if (rest.starts_with("::") && at > 0 && is_word_letter(name[at - 1])) {
      while (!plain.empty() && is_word_letter(plain.back())) plain.pop_back();
      at += 2;
    } else {
      if (!rest.starts_with(" >")) plain += rest[0];
      ++at;
    }
  }
  return plain;
}

}  // namespace

Symbol parse_symbol(std::string_view name) {
  const size_t parameters = opening_of_last(name, '(', ')');
  const bool is_function = parameters != kNowhere && parameters > 0 && name[parameters - 1] != ' ';
  if (!is_function && !name.ends_with('>'))
    return {name, name, std::string(name), std::string(name), {}};

  Symbol symbol;
  symbol.qualified = without_return_type(is_function ? name.substr(0, parameters) : name);
  symbol.signature = name.substr(static_cast<size_t>(symbol.qualified.data() - name.data()));
  symbol.plain = without_qualifiers(symbol.qualified);
  if (symbol.plain.empty()) symbol.plain = symbol.qualified;
  const std::string_view plain = symbol.plain;
  const size_t arguments = std::min(plain.find('<', 1), plain.size());
  symbol.function = plain.substr(0, arguments);

  std::set<std::string_view> seen;
  for (const auto* at = plain.begin() + arguments; at != plain.end();) {
    const auto* first = std::find_if(at, plain.end(), is_word_letter);
    at = std::find_if_not(first, plain.end(), is_word_letter);
    if (first != at && seen.emplace(first, at).second) symbol.words.emplace_back(first, at);
  }
  return symbol;
}

}  // namespace kernlane
