#include "view/row_choice.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/parallel.h"
#include "base/text.h"
#include "view/table_json.h"

namespace kernlane::view {
namespace {

constexpr size_t kRowsPerRun = 32'768;
constexpr int64_t kUsualLimit = 100;

struct Candidate {
  Cell key;
  size_t row = 0;
};

// Holds every 64-bit integer exactly.
long double number_of(const Cell& cell) {
  const auto* integer = std::get_if<int64_t>(&cell);
  return integer != nullptr ? static_cast<long double>(*integer) : std::get<double>(cell);
}

// Numbers come before texts.
bool is_less(const Cell& left, const Cell& right) {
  const auto* left_text = std::get_if<std::string_view>(&left);
  const auto* right_text = std::get_if<std::string_view>(&right);
  if (left_text == nullptr || right_text == nullptr)
    return left_text == nullptr && (right_text != nullptr || number_of(left) < number_of(right));
  return *left_text != *right_text && natural_less(*left_text, *right_text);
}

bool is_blank(const Cell& cell) {
  const auto* real = std::get_if<double>(&cell);
  return cell.index() == 0 || (real != nullptr && std::isnan(*real));
}

// Blanks go last, and ties keep the table's order.
struct Order {
  bool descending = false;

  bool operator()(const Candidate& left, const Candidate& right) const {
    if (is_blank(left.key) != is_blank(right.key)) return is_blank(right.key);
    if (is_blank(left.key)) return left.row < right.row;
    if (is_less(left.key, right.key)) return !descending;
    if (is_less(right.key, left.key)) return descending;
    return left.row < right.row;
  }
};

// Names are long and repeat, so each is searched once.
class TextFilter {
 public:
  explicit TextFilter(std::string_view wanted) : wanted_(wanted) {}

  bool passes(std::span<const Cell> cells) {
    return wanted_.empty() || std::ranges::any_of(cells, [this](const Cell& cell) {
             const auto* text = std::get_if<std::string_view>(&cell);
             return text != nullptr && holds(*text);
           });
  }

 private:
  bool holds(std::string_view text) {
    const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
    const auto [known, is_new] = verdicts_.try_emplace(text);
    if (is_new) known.value() = !std::ranges::search(text, wanted_, {}, lower, lower).empty();
    return known->second;
  }

  std::string_view wanted_;
  tsl::robin_map<std::string_view, bool> verdicts_;
};

struct Choice {
  std::string filter;
  std::optional<size_t> column;
  Order order;
  size_t offset = 0;
  size_t end = 0;
};

// The first rows in the chosen order, so that memory does not grow with the table.
struct Leaders {
  std::vector<Candidate> rows;
  size_t passed = 0;

  void trim(const Choice& choice) {
    if (rows.size() <= choice.end) return;
    std::nth_element(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(choice.end), rows.end(),
                     choice.order);
    rows.resize(choice.end);
  }
};

Choice choice_of(const ResultTable& table, const Request& request) {
  Choice choice{request.optional_text("filter").value_or(""), {}, {request.flag("descending")}};
  if (const std::optional<std::string> key = request.optional_text("sort")) {
    // A link may name a column that only another grouping has.
    const auto found = std::ranges::find(table.fields, *key, &Field::key);
    if (found != table.fields.end()) choice.column = found - table.fields.begin();
  }
  choice.offset = static_cast<size_t>(request.optional_integer("offset", 0).value_or(0));
  const int64_t limit = request.optional_integer("limit", 1, kMostRowsSent).value_or(kUsualLimit);
  choice.end = choice.offset + static_cast<size_t>(limit);
  return choice;
}

void scan_run(const ResultTable& table, const Choice& choice, size_t run, Leaders& found) {
  TextFilter filter(choice.filter);
  std::vector<Cell> cells(table.fields.size());
  found.rows.clear();
  const size_t end = std::min(table.row_count(), (run + 1) * kRowsPerRun);
  for (size_t row = run * kRowsPerRun; row < end; ++row) {
    table.read_row(row, cells);
    if (filter.passes(cells))
      found.rows.push_back({choice.column ? cells[*choice.column] : Cell{}, row});
  }
  found.passed = found.rows.size();
  found.trim(choice);
}

Leaders scan(const ResultTable& table, const Choice& choice) {
  Leaders all;
  std::vector<Leaders> slots(pipeline_slots());
  ordered_pipeline((table.row_count() + kRowsPerRun - 1) / kRowsPerRun,
                   [&](size_t run, size_t slot) { scan_run(table, choice, run, slots[slot]); },
                   [&](size_t /*run*/, size_t slot) {
                     all.passed += slots[slot].passed;
                     all.rows.insert(all.rows.end(), slots[slot].rows.begin(),
                                     slots[slot].rows.end());
                     if (all.rows.size() / 2 > choice.end) all.trim(choice);
                   });
  all.trim(choice);
  std::ranges::sort(all.rows, choice.order);
  return all;
}

}  // namespace

Reply reply_with_rows(const ResultTable& table, const Request& request) {
  const Choice choice = choice_of(table, request);
  size_t total = table.row_count();
  std::vector<size_t> rows;
  if (choice.filter.empty() && !choice.column) {
    for (size_t row = choice.offset; row < std::min(total, choice.end); ++row) rows.push_back(row);
  } else {
    const Leaders leaders = scan(table, choice);
    total = leaders.passed;
    for (size_t place = choice.offset; place < leaders.rows.size(); ++place)
      rows.push_back(leaders.rows[place].row);
  }
  Json json;
  write_table(json, table, rows, total);
  return Reply::json(json);
}

}  // namespace kernlane::view
