#pragma once

// The first process runs the command. The others read files for it, and print nothing.

#include "cli/crew.h"
#include "mpi/channel.h"

namespace kernlane::mpi {

inline constexpr size_t kLeader = 0;

// Of n processes, the k-th takes every n-th file from the k-th on.
class Leader final : public cli::Crew {
 public:
  explicit Leader(const Channel& channel) : channel_(channel) {}

  void share(Inputs& inputs, const Order& order, const Take& take) override;
  // Lets the others end. If a failure left them in mid-work, it ends the job with this status.
  void dismiss(int status) const;

 private:
  const Channel& channel_;
  bool are_others_busy_ = false;
};

// Works for the leader until dismissed.
void follow(const Channel& channel);

}  // namespace kernlane::mpi
