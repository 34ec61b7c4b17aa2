#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernlane::counters {

// Arithmetic over CUPTI's metrics, such as "(a.sum + 2 * b.sum) / c.sum". It has whole numbers,
// names, + * / and brackets. "a.sum|b.sum" is one name. Any quotient by 0 is 0, as it is in nvprof.
class Formula {
 public:
  // The text is the project's own, so a mistake in it is a std::logic_error.
  explicit Formula(std::string_view text);

  // Each once, in the order of their first use.
  const std::vector<std::string>& names() const { return names_; }
  // Takes a value for each name.
  double evaluate(std::span<const double> values) const;

 private:
  class Parser;
  enum class Action : uint8_t { kNumber, kName, kAdd, kMultiply, kDivide };
  struct Step {
    Action action;
    double number = 0;
    size_t name = 0;
  };

  std::vector<std::string> names_;
  std::vector<Step> steps_;  // In postfix order.
};

}  // namespace kernlane::counters
