#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace kernlane {

class RecordSink;
namespace meta {
struct Loss;
}

struct LossKind {
  std::string_view name;
  std::string_view meaning;
  bool makes_partial = false;  // An unknown number of records is missing.
};

struct Loss {
  std::string name;
  int64_t count = 0;
  std::string meaning;
};

// The named counters of what was dropped, untimed, repaired or unpaired.
class Losses {
 public:
  void add(const LossKind& kind, int64_t count = 1);
  // In order of name.
  const std::vector<Loss>& all() const { return losses_; }
  bool partial() const { return partial_; }

 private:
  std::vector<Loss> losses_;
  bool partial_ = false;
};

// How a reader tells of a loss.
meta::Loss row_of(const LossKind& kind, int64_t count);
void send_loss(RecordSink& sink, SourceId source, const LossKind& kind, int64_t count = 1);

}  // namespace kernlane
