#include "counters/formula.h"

#include <algorithm>
#include <stdexcept>

#include "base/parse.h"

namespace kernlane::counters {

// NOLINTBEGIN(misc-no-recursion): brackets nest.
class Formula::Parser {
 public:
  Parser(std::string_view text, Formula& formula) : whole_(text), rest_(text), formula_(formula) {}

  void parse() {
    sum();
    if (!rest_.empty()) fail();
  }

 private:
  [[noreturn]] void fail() const { throw std::logic_error("bad formula: " + std::string(whole_)); }

  bool take(char symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void sum() {
    product();
    while (take('+')) {
      product();
      formula_.steps_.push_back({Action::kAdd});
    }
  }

  void product() {
    operand();
    for (bool divides = false; (divides = take('/')) || take('*');) {
      operand();
      formula_.steps_.push_back({divides ? Action::kDivide : Action::kMultiply});
    }
  }

  void operand() {
    if (take('(')) {
      sum();
      if (!take(')')) fail();
      return;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" +*/()"));
    if (word.empty()) fail();
    rest_.remove_prefix(word.size());
    if (const auto number = parse_whole<uint32_t>(word)) {
      formula_.steps_.push_back({Action::kNumber, static_cast<double>(*number)});
      return;
    }
    std::vector<std::string>& names = formula_.names_;
    const auto place = static_cast<size_t>(std::ranges::find(names, word) - names.begin());
    if (place == names.size()) names.emplace_back(word);
    formula_.steps_.push_back({Action::kName, 0, place});
  }

  std::string_view whole_;
  std::string_view rest_;
  Formula& formula_;
};
// NOLINTEND(misc-no-recursion)

Formula::Formula(std::string_view text) { Parser(text, *this).parse(); }

double Formula::evaluate(std::span<const double> values) const {
  std::vector<double> stack;
  for (const Step& step : steps_) {
    if (step.action == Action::kNumber || step.action == Action::kName) {
      stack.push_back(step.action == Action::kName ? values[step.name] : step.number);
      continue;
    }
    const double right = stack.back();
    stack.pop_back();
    double& left = stack.back();
    if (step.action == Action::kAdd) left += right;
    if (step.action == Action::kMultiply) left *= right;
    if (step.action == Action::kDivide) left = right == 0 ? 0 : left / right;
  }
  return stack.back();
}

}  // namespace kernlane::counters
