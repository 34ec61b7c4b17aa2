#pragma once

#include "analysis/scope.h"
#include "render/html_markup.h"

namespace kernlane::pages {

// All that the reports say of each kernel, copy or layer.
class KernelPages {
 public:
  static Needs needs();
  explicit KernelPages(const Scope& scope);

  // Those that have a page, the most time first: `name`, `short_name`, `total_ns` and `percent`.
  const ResultTable& subjects() const { return subjects_; }
  void write(Markup& out, std::string_view name) const;

 private:
  void list_subjects();

  const Scope& scope_;
  ResultTable kernels_;
  ResultTable metrics_;
  ResultTable events_;
  ResultTable source_;
  ResultTable stalls_;
  ResultTable subjects_;
};

}  // namespace kernlane::pages
